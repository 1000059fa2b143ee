// The page takes its token out of the address bar, so a reload comes here first.
const token = localStorage.getItem("token");
if (token && !location.search) location.replace(`?${new URLSearchParams({ token })}${location.hash}`);

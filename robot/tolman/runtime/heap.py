"""glibc keeps the freed pages in the middle of its heap, and after mapping those are tens of megabytes."""

import ctypes

from tolman.runtime.aside import between_ticks

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # no other C library has it


def return_freed_pages() -> None:
    """Every other thread's allocations wait the few milliseconds that this takes."""
    if _trim is not None:
        between_ticks()
        _trim(ctypes.c_size_t(0))

"""Opens the page for the person at this machine."""

import os
import sys
import threading
import webbrowser


def open_page(link: str) -> None:
    """Does nothing without a desktop, where a text browser would take over the terminal."""
    if sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()  # it may wait for seconds

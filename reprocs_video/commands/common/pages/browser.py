"""Open a page."""

import subprocess
import sys
from threading import Thread


def open_in_browser(url: str) -> None:
    """Use a process of its own, apart from our terminal.

    Otherwise a browser could print into `--json`, read the piped video, or die with our Ctrl-C.
    """
    opener = subprocess.Popen(
        [sys.executable, "-I", "-m", "webbrowser", "-t", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    Thread(target=opener.wait, daemon=True).start()

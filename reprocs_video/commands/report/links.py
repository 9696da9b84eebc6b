"""Relative links from the page to a result's videos."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from reprocs_video.commands.report.recordings import Recordings
from reprocs_video.results.folder import REPORT_NAME, is_report
from reprocs_video.results.outputs import FILE_NAMES, VIDEOS

_BROWSER_FORMATS = (".mp4", ".m4v", ".mov", ".webm", ".mkv")


class Watch(NamedTuple):
    address: str
    output: str
    """The video's name in `--outputs`, or "input"."""


class Links:
    """Makes links only for a page in or beside `top`. Any other would reveal folders' names."""

    def __init__(self, page: Path, top: Path) -> None:
        self._base, self._top = page.parent.resolve(), top
        self.are_possible = self._base in (top.resolve(), top.resolve().parent)

    def watch(self, recordings: Recordings, event: int, start: float) -> Watch | None:
        """Link to an event in the best video that a browser can play."""
        for output, path, time in recordings.moments(start, event):
            link = self._to_input(path) if output == "input" else self._to(path)
            if link:
                return Watch(link if output == "clips" else f"{link}#t={max(0, time):.2f}", output)
        return None

    def videos(self, folder: Path) -> dict[str, str]:
        """Link to each video in a result's or a batch's folder, by its name."""
        links = {FILE_NAMES[o]: self._to(folder / FILE_NAMES[o]) for o in ("reel", *VIDEOS)}
        return {name: link for name, link in links.items() if link}

    def own_report(self, folder: Path) -> str | None:
        return self._to(folder / REPORT_NAME) if is_report(folder / REPORT_NAME) else None

    def _to(self, file: Path) -> str | None:
        return self._relative(self._top.resolve() / file.relative_to(self._top))

    def _to_input(self, file: Path) -> str | None:
        """None if the link would spell out an absolute path or a user's name."""
        file = file.resolve()
        shared = next(
            (folder for folder in file.parents if self._base.is_relative_to(folder)), None
        )
        if shared in (None, Path(file.anchor), Path(os.path.expanduser("~")).parent):  # noqa: PTH111 (it never raises)
            return None
        return self._relative(file) if file.suffix.lower() in _BROWSER_FORMATS else None

    def _relative(self, file: Path) -> str | None:
        if not (self.are_possible and file.is_file()):
            return None
        return quote(os.fsencode(Path(os.path.relpath(file, self._base)).as_posix()))

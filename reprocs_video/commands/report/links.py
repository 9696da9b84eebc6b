"""Addresses that lead from the page to a result's files."""

import os
from pathlib import Path
from urllib.parse import quote

from reprocs_video.results.folder import REPORT_NAME, clip_path, is_report
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.reading.result import CheckedFolder

_WATCHABLE = ("overlay", "side-by-side", "foreground")


class Links:
    """There are none unless the page is in or beside `top`, or they would name other folders."""

    def __init__(self, page: Path, top: Path) -> None:
        self._top, base, place = top, page.parent.resolve(), top.resolve()
        self._way = place.relative_to(base) if base in (place, place.parent) else None

    def events(self, result: CheckedFolder) -> dict[int, str]:
        """To each event's clip, or else to its moment in the best video."""
        names = [FILE_NAMES[name] for name in _WATCHABLE if FILE_NAMES[name] not in result.problems]
        video = next(filter(None, (self._to(result.folder / name) for name in names)), None)
        links = {}
        for number, event in (result.events or {}).items():
            moment = video and f"{video}#t={max(0, event.start - result.summary.start):.2f}"
            if link := self._to(clip_path(result.folder, number)) or moment:
                links[number] = link
        return links

    def own_report(self, result: CheckedFolder) -> str | None:
        path = result.folder / REPORT_NAME
        return self._to(path) if is_report(path) else None

    def _to(self, file: Path) -> str | None:
        if self._way is None or not file.is_file():
            return None
        return quote(os.fsencode((self._way / file.relative_to(self._top)).as_posix()))

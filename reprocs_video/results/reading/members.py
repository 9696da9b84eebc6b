"""List the results of a batch or a recording. Any may be missing, unfinished or stale."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from pathlib import Path, PureWindowsPath

from reprocs_video.errors import ReprocsError
from reprocs_video.files import short_names
from reprocs_video.results.batch_table import TABLE_NAME, read_table, spelled
from reprocs_video.results.folder import find_results
from reprocs_video.results.reading.result import CheckedFolder
from reprocs_video.results.segments import CAMERA_LOST, RECEIPT
from reprocs_video.results.summary import FINISHED, Summary
from reprocs_video.video.stills.pictures import natural_order


@dataclass(frozen=True)
class Member:
    """One input of a batch, or one result among several in a folder."""

    name: str
    folder: Path
    status: str
    cause: str = ""
    summary: Summary | None = None
    source: str = ""
    """The input's path, as the batch's table has it."""
    is_stale: bool = False
    """Whether the folder holds the result of an earlier run than the one that `status` is about."""

    @property
    def short_names(self) -> dict[str, str]:
        """A short name for each input path that may appear in `cause` or the summary's messages."""
        return short_names([self.source]) | (self.summary.input.short_names if self.summary else {})


@dataclass
class Members:
    listed: list[Member] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Which tables could not be read to their end."""


def read_members(top: Path) -> Members:
    """The inputs of every batch in or below `top`, and any other results, such as segments."""
    found = {spelled(str(folder)): _result(top, folder) for folder in find_results(top)}
    members = Members()
    for table in sorted(top.rglob(TABLE_NAME), key=lambda path: -len(path.parts)):
        try:
            for row in read_table(table.parent):
                members.listed.append(_member_of(row, table, top, found))
        except ReprocsError as error:
            cause = str(error).replace(str(table), table.relative_to(top).as_posix())
            members.problems.append(f"{cause}. Inputs that have no result may be missing here.")
    members.listed += found.values()
    members.listed.sort(key=lambda member: (natural_order(member.name), member.name))
    return members


def _result(top: Path, folder: Path) -> Member:
    name = folder.relative_to(top).as_posix()
    try:
        summary = Summary.read(folder)
    except ReprocsError as error:
        return Member(name, folder, "unreadable", str(error).replace(str(folder), name))
    return Member(name, folder, summary.status, summary.error or "", summary)


def _member_of(row: Sequence[str], table: Path, top: Path, found: dict[str, Member]) -> Member:
    """Turn a row of `batch.csv` into a member, and remove its result from `found`."""
    source, cell, status, cause = row
    lost_folder = not Path(cell).name  # a later input of the same name has taken it
    folder = table.parent / (PureWindowsPath(source).name if lost_folder else cell)
    if not lost_folder and (result := found.pop(spelled(str(folder)), None)):
        return _reconciled(result, table, source, status, cause)
    if status in FINISHED:
        status, cause = "missing", "its result was moved or deleted"
    name = folder.relative_to(top).as_posix() if folder.is_relative_to(top) else folder.name
    return Member(name, folder, status, cause, source=source)


def _reconciled(result: Member, table: Path, source: str, status: str, cause: str) -> Member:
    """Believe the table if it records a failure, and the summary otherwise."""
    summary = result.summary
    if summary is None or status in FINISHED or _began_after(summary, table):
        return result
    if summary.status == "running" and status == "pending":
        return result
    is_stale = summary.status not in (status, "running")
    return replace(result, status=status, cause=cause, source=source, is_stale=is_stale)


def _began_after(summary: Summary, table: Path) -> bool:
    """Whether the input was separated again, after the batch had last written its table."""
    with suppress(OSError, ValueError):
        began = datetime.fromisoformat(summary.timings.started)
        return began.timestamp() > table.stat().st_mtime
    return False


def continuations(results: Iterable[CheckedFolder]) -> set[Path]:
    """The segments whose first event goes on from an earlier segment."""
    segments = [r for r in results if r.summary.input.start_clock and (r.folder / RECEIPT).exists()]
    segments.sort(key=lambda segment: (_camera(segment), _timestamp(segment, None, 0)))
    return {folder for _, own in groupby(segments, _camera) for folder in _continued(own)}


def _continued(segments: Iterable[CheckedFolder]) -> Iterator[Path]:
    """Two segments' events are one if at most the merge gap lies between them."""
    last_end = None
    for segment in segments:
        summary = segment.summary
        if events := list((segment.events or {}).values()):
            start = _timestamp(segment, events[0].start_clock, events[0].start)
            pause = summary.options.merge_gap + 1 / summary.input.frame_rate
            if last_end is not None and start - last_end <= pause:
                yield segment.folder
            last_end = _timestamp(segment, events[-1].end_clock, events[-1].end)
        if summary.status != "complete" or CAMERA_LOST in summary.warnings:
            last_end = None


def _camera(segment: CheckedFolder) -> tuple[Path, str]:
    return segment.folder.parent, segment.summary.input.name


def _timestamp(segment: CheckedFolder, clock: datetime | None, time: float) -> float:
    """The POSIX time of `clock`, or without one, of the segment's own `time`."""
    clock = clock or segment.summary.input.clock_at(time)
    assert clock
    return clock.timestamp()

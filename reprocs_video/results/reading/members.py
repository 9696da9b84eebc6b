"""List what a folder of results holds. Any of them may be missing, unfinished or stale."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PureWindowsPath

from reprocs_video.errors import ReprocsError
from reprocs_video.results.batch_table import TABLE_NAME, read_table, spelled
from reprocs_video.results.folder import find_results
from reprocs_video.results.reading.summary import read_sound_summary
from reprocs_video.results.summary import Summary

_FINISHED = ("complete", "partial")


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
    """Whether the folder's result is an earlier one than `status` speaks of."""

    @property
    def paths(self) -> list[str]:
        """Those of the input, which `cause` and the summary's messages may hold."""
        files = self.summary.input.files if self.summary else []
        return [self.source, *(file.name for file in files)]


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
    members.listed.sort(key=lambda member: member.name)
    return members


def _result(top: Path, folder: Path) -> Member:
    name = folder.relative_to(top).as_posix()
    try:
        summary = read_sound_summary(folder)
    except ReprocsError as error:
        return Member(name, folder, "unreadable", str(error).replace(str(folder), name))
    return Member(name, folder, summary.status, summary.error or "", summary)


def _member_of(row: Sequence[str], table: Path, top: Path, found: dict[str, Member]) -> Member:
    """Take the row's result, if it has one, out of `found`."""
    source, cell, status, cause = row
    has_none = not Path(cell).name  # its folder has gone to a later input of the same name
    folder = table.parent / (PureWindowsPath(source).name if has_none else cell)
    if not has_none and (result := found.pop(spelled(str(folder)), None)):
        return _reconciled(result, table, source, status, cause)
    if status in _FINISHED:
        status, cause = "missing", "its result was moved or deleted"
    name = folder.relative_to(top).as_posix() if folder.is_relative_to(top) else folder.name
    return Member(name, folder, status, cause, source=source)


def _reconciled(result: Member, table: Path, source: str, status: str, cause: str) -> Member:
    """The table has the last word on a failure, and the summary on a success."""
    summary = result.summary
    if summary is None or status in _FINISHED or _began_after(summary, table):
        return result
    if summary.status == "running" and status == "pending":
        return result
    is_stale = summary.status not in (status, "running")
    return replace(result, status=status, cause=cause, source=source, is_stale=is_stale)


def _began_after(summary: Summary, table: Path) -> bool:
    """Whether the input was separated again, after the batch had last written its table."""
    with suppress(OSError, KeyError, TypeError, ValueError):
        began = datetime.fromisoformat(summary.timings["started"])
        return began.timestamp() > table.stat().st_mtime
    return False

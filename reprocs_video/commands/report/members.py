"""List what a folder of results holds. Any of them may be missing or unfinished."""

from dataclasses import dataclass
from pathlib import Path

from reprocs_video.commands.report.wording import without_folders
from reprocs_video.errors import ReprocsError
from reprocs_video.results.batch_table import read_table
from reprocs_video.results.folder import find_results
from reprocs_video.results.summary import Summary


@dataclass(frozen=True)
class Member:
    """One input of a batch, or one result among several in a folder."""

    name: str
    folder: Path
    status: str
    cause: str
    summary: Summary | None


def read_members(folder: Path) -> list[Member]:
    """List a batch's inputs, and any other results below `folder`, such as live's segments."""
    members = {path: _member(folder, path) for path in find_results(folder)}
    for source, name, status, cause in read_table(folder):
        path = folder / name
        summary = members[path].summary if path in members else None
        # A finished result speaks for itself, unless the batch found fault with it.
        if not (summary and summary.finished) or status in ("changed", "failed"):
            cause = without_folders(cause, source)
            members[path] = Member(name.removeprefix("./"), path, status, cause, summary)
    return sorted(members.values(), key=lambda member: member.name)


def _member(top: Path, folder: Path) -> Member:
    name = folder.relative_to(top).as_posix()
    try:
        summary = Summary.read(folder)
    except ReprocsError as error:
        return Member(name, folder, "unreadable", str(error).replace(str(folder), name), None)
    return Member(name, folder, summary.status, summary.error or "", summary)

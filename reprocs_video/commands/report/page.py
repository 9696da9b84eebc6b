"""Decide what a folder holds, and write its page."""

import math
import os
import sys
from bisect import bisect_right
from pathlib import Path

from reprocs_video.commands.report import timeline, wording
from reprocs_video.commands.report.section import Allowance, Overview, Section
from reprocs_video.commands.report.videos import Links
from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.files import check_writable, replacing
from reprocs_video.results.folder import REPORT_NAME, is_report, is_result
from reprocs_video.results.reading.members import Member, Members, read_members
from reprocs_video.results.summary import StoredInput, Summary
from reprocs_video.results.writing.thumbnails import MAX_THUMBNAILS
from reprocs_video.version import VERSION

DECODING_BUDGET = 5e10  # pixels, for the whole page
_RUN_BUDGET = 5e9  # the same, for the page that ends a run, which must not keep the user waiting
MAX_DETAILED = 30  # results


def write_report(folder: Path, out: Path | None = None, thorough: bool = False) -> Path:
    """Write the page about a result folder, or a folder of them, and return its path.

    Unless `thorough`, the decoding is bounded however long the footage or large the batch.
    """
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"{out}: the report is a web page; give it a name that ends in .html")
    return _write(folder, out or folder / REPORT_NAME, math.inf if thorough else DECODING_BUDGET)


def write_run_report(folder: Path) -> Path:
    """Write the report that is among a run's outputs."""
    return _write(folder, folder / REPORT_NAME, _RUN_BUDGET)


def _write(folder: Path, out: Path, budget: float) -> Path:
    members = None if is_result(folder) else _members(folder)
    check_writable(out.parent)
    if os.path.lexists(out) and not is_report(out):
        raise ReprocsError(
            f"{out}: is not a report of ours; move it, or give `report --out` another name"
        )
    links = Links(out, folder)
    if members is None:
        summary = Summary.read(folder)
        title, overview = _title(summary.input) or folder.resolve().name, None
        only = Member(title, folder, summary.status, summary=summary)
        sections = _sections([only], links, budget)
    else:
        sections = _sections(members.listed, links, budget)
        title = folder.resolve().name
        overview = Overview(members, sections, links.to_videos(folder))
    page = _render(
        title=title,
        overview=overview,
        sections=sections,
        anchors={section: number for number, section in enumerate(sections, 1)},
        has_links=links.are_possible,
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as file:
        file.write(page.encode(errors="backslashreplace"))
    return out


def _members(folder: Path) -> Members:
    members = read_members(folder)
    if not members.listed:
        advice = "no results here; name the --out of separate, batch or live"
        raise ReprocsError(members.problems[0] if members.problems else f"{folder}: {advice}")
    return members


def _title(source: StoredInput) -> str:
    first, *others = (source.short_names[file.name] for file in source.files)
    return f"{first} to {others[-1]}" if others else first


def _sections(members: list[Member], links: Links, budget: float) -> list[Section]:
    """Make a section for each result, and share the page's limits among them."""
    results = [(member, member.summary) for member in members if member.summary]
    ranked = sorted(results, key=lambda result: (result[0].is_stale, -result[1].events))
    is_limited = math.isfinite(budget)
    detailed = {m.folder: summary for m, summary in ranked[: MAX_DETAILED if is_limited else None]}
    pictures = tracks = sys.maxsize
    if is_limited:
        pictures = _fair_share([summary.events for _, summary in results])
        tracks = _fair_share([summary.tracks or 0 for summary in detailed.values()])
    budget /= max(1, len(detailed), sum(summary.events > 0 for _, summary in results))
    return [
        Section(member, links, Allowance(member.folder in detailed, pictures, tracks, budget))
        for member, _ in results
    ]


def _fair_share(counts: list[int]) -> int:
    """Return the highest cap on each count that keeps their sum within the limit; at least 1."""
    shares = range(1, MAX_THUMBNAILS + 1)
    fitting = bisect_right(shares, MAX_THUMBNAILS, key=lambda n: sum(min(n, c) for c in counts))
    return max(1, fitting)


def _render(**values: object) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # many runs write no report

    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        timecode=wording.timecode,
        seconds=wording.length,
        amount=wording.amount,
        counted=wording.counted,
        wall_clock=wording.wall_clock,
        without_folders=wording.without_folders,
    )
    templates.globals.update(columns=timeline.COLUMNS, version=VERSION)
    return templates.get_template("page.html").render(values)

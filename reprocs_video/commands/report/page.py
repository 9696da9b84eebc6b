"""Decide what a folder holds, and write its page."""

import math
import os
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from reprocs_video.commands.report import figures, timeline, wording
from reprocs_video.commands.report.links import Links
from reprocs_video.commands.report.overview import Overview
from reprocs_video.commands.report.section import Section
from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.files import check_writable, replacing
from reprocs_video.results.folder import REPORT_NAME, is_report, is_result
from reprocs_video.results.reading.members import Member, Members, read_members
from reprocs_video.results.summary import Summary
from reprocs_video.version import VERSION

DECODING_BUDGET = 5e10  # pixels, for the whole page
MAX_ILLUSTRATED = 30  # results


def write_report(folder: Path, out: Path | None = None, thorough: bool = False) -> Path:
    """Write the page about a result folder, or a folder of them, and return its path.

    Unless `thorough`, the decoding is bounded however long the footage or large the batch.
    """
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"{out}: the report is a web page; give it a name that ends in .html")
    out = out or folder / REPORT_NAME
    budget = math.inf if thorough else DECODING_BUDGET
    members = None if is_result(folder) else _members(folder)
    check_writable(out.parent)
    if os.path.lexists(out) and not is_report(out):
        raise ReprocsError(f"{out}: is not a report of ours; give --out another name")
    links = Links(out, folder)
    if members is None:
        summary = Summary.read(folder)
        title = wording.file_name(summary.input.name) or folder.resolve().name
        member = Member(title, folder, summary.status, summary=summary)
        page = _render(title, None, [Section(member, links, budget)])
    else:
        sections = _sections(members, links, budget)
        page = _render(folder.resolve().name, Overview(members, sections), sections)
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


def _sections(members: Members, links: Links, budget: float) -> list[Section]:
    """Each result has one. In a large batch, only those with the most events have pictures."""
    results = [member for member in members.listed if member.summary]
    ranked = sorted(results, key=lambda m: (m.is_stale, -m.summary.events if m.summary else 0))
    chosen = {m.folder for m in (ranked[:MAX_ILLUSTRATED] if math.isfinite(budget) else ranked)}
    return [Section(m, links, budget / len(chosen) if m.folder in chosen else 0) for m in results]


def _render(title: str, overview: Overview | None, sections: list[Section]) -> str:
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
        file_name=wording.file_name,
        counted=wording.counted,
        wall_clock=wording.wall_clock,
        without_folders=wording.without_folders,
    )
    return templates.get_template("page.html").render(
        title=title,
        overview=overview,
        sections=sections,
        columns=timeline.COLUMNS,
        anchors={section: number for number, section in enumerate(sections, 1)},
        heat_scale=figures.heat_scale(),
        version=VERSION,
    )

"""Decide what a folder holds, and write its page."""

import math
import os
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from reprocs_video.commands.report import figures, wording
from reprocs_video.commands.report.members import Member, read_members
from reprocs_video.commands.report.section import Section, build_section
from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.files import check_writable, replacing
from reprocs_video.results.folder import REPORT_NAME, is_report, is_result
from reprocs_video.results.summary import Summary
from reprocs_video.version import VERSION

DECODING_BUDGET = 5e10  # pixels, for the whole page
MAX_SECTIONS = 30


def write_report(folder: Path, out: Path | None = None, thorough: bool = False) -> Path:
    """Write the page about a result folder, or a folder of them, and return its path.

    Unless `thorough`, the work is bounded however long the footage or large the batch.
    """
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"{out}: the report is a web page; give it a name that ends in .html")
    out = out or folder / REPORT_NAME
    budget = math.inf if thorough else DECODING_BUDGET
    members = None if is_result(folder) else _members(folder)
    check_writable(out.parent)
    if os.path.lexists(out) and not is_report(out):
        raise ReprocsError(f"{out}: is not a report of ours; give --out another name")
    if members is None:
        summary = Summary.read(folder)
        title = wording.file_name(summary.input.name) or folder.resolve().name
        sections = [build_section(title, folder, summary, budget)]
    else:
        title, sections = folder.resolve().name, _sections(members, budget)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as file:
        file.write(_render(title, members, sections).encode(errors="backslashreplace"))
    return out


def _members(folder: Path) -> list[Member]:
    members = read_members(folder)
    if not members:
        raise ReprocsError(f"{folder}: no results here; name the --out of separate, batch or live")
    return members


def _sections(members: list[Member], budget: float) -> list[Section]:
    """Give a section to each result or, in a large batch, to those with the most events."""
    results = [(member, member.summary) for member in members if member.summary]
    results.sort(key=lambda pair: -pair[1].events)
    if math.isfinite(budget):
        del results[MAX_SECTIONS:]
    results.sort(key=lambda pair: pair[0].name)
    return [
        build_section(m.name, m.folder, summary, budget / len(results)) for m, summary in results
    ]


def _render(title: str, members: list[Member] | None, sections: list[Section]) -> str:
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
        counted=wording.counted,
        wall_clock=wording.wall_clock,
        without_folders=wording.without_folders,
    )
    return templates.get_template("page.html").render(
        title=title,
        members=members,
        sections=sections,
        anchors={section.name: number for number, section in enumerate(sections, 1)},
        heat_scale=figures.heat_scale(),
        version=VERSION,
    )

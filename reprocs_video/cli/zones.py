"""`reprocs-video zones`."""

import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reprocs_video.cli import exit_code, say
from reprocs_video.cli.options import PATH, SectionedCommand, invite, page_options, span_options
from reprocs_video.cli.separate import announce_compiling

if TYPE_CHECKING:
    from reprocs_video.analysis.zones import Zones

_POLL_SECONDS = 0.1


@click.command(
    "zones",
    cls=SectionedCommand,
    short_help="Draw areas and counting lines on the empty scene.",
    epilog="""\b
Examples:
  reprocs-video zones street.mp4 --out zones.json
  reprocs-video separate street.mp4 --out street --zones zones.json""",
)
@click.argument("source", metavar="INPUT")
@click.option(
    "-o",
    "--out",
    required=True,
    metavar="FILE.json",
    type=PATH,
    help="The zones file. If it exists, its shapes are opened.",
)
@page_options
@span_options
@click.pass_context
def command(
    ctx: click.Context, source: str, out: Path, no_browser: bool, port: int, **span: float | None
) -> None:
    """Draw areas, counting lines and a scale in the browser, for --zones.

    INPUT is whatever `separate` reads, a single picture, or a result folder. Each change is saved
    at once. The page's Done button, or Ctrl-C, ends the command.
    """
    from reprocs_video.commands.common.pages.server import PageServer
    from reprocs_video.commands.common.stop import Stop
    from reprocs_video.commands.zones.drawing import check_target
    from reprocs_video.commands.zones.scene import empty_scene, open_scene
    from reprocs_video.commands.zones.site import ZonesSite

    with Stop().on_signals() as stop:
        with stop.interruptible(), open_scene(source, **span) as video:
            check_target(out, (video.info.width, video.info.height))
            if video.info.expected_frames != 1:
                announce_compiling()
            site = ZonesSite(out, empty_scene(video))
        with PageServer(site, port) as server:
            invite(f"Drawing {out}; Done or Ctrl-C ends.", server.url, no_browser)
            while not (site.is_done or stop.requested):
                time.sleep(_POLL_SECONDS)
    say(_closing_line(site.drawing.saved(), out))
    ctx.exit(exit_code("complete" if site.is_done else "interrupted", stop.signal_number))


def _closing_line(zones: "Zones | None", out: Path) -> str:
    if zones is None:
        return f"Nothing was drawn, so {out} was not written."
    return (
        f"Areas: {len(zones.areas)}. Lines: {len(zones.lines)}. Lengths are in {zones.scale.unit}. "
        f"Give `separate`, `batch` or `live` the option --zones {shlex.quote(str(out))}"
    )

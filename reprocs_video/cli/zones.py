"""`reprocs-video zones`."""

import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reprocs_video.cli import options
from reprocs_video.cli.messages import announce_compiling, exit_with, say

if TYPE_CHECKING:
    from reprocs_video.analysis.zones import Zones

_POLL_SECONDS = 0.1


@click.command(
    "zones",
    cls=options.SectionedCommand,
    sections={"Input": options.SPAN_OPTIONS},
    short_help="Draw areas and counting lines on the empty scene.",
    epilog="""\b
Examples:
  reprocs-video zones street.mp4 --out zones.json
  reprocs-video separate street.mp4 --out street --zones zones.json""",
)
@click.argument("source", metavar="INPUT")
@options.out_option(
    metavar="FILE.json",
    type=options.PATH,
    help="The zones file. If it exists, its shapes are opened.",
)
@options.no_browser_option
@options.port_option
def command(source: str, out: Path, no_browser: bool, port: int, **span: float | None) -> None:
    """Draw areas, counting lines and a scale in the browser, for --zones.

    INPUT is whatever `separate` reads, a single picture, or a result folder. Each change is saved
    at once. The page's Done button, or Ctrl-C, ends the command.
    """
    from reprocs_video.commands.common.server import PageServer
    from reprocs_video.commands.common.stop import Stop
    from reprocs_video.commands.zones.drawing import Drawing, check_target
    from reprocs_video.commands.zones.scene import empty_scene, open_scene

    with Stop().on_signals() as stop:
        with stop.interruptible(), open_scene(source, **span) as video:
            check_target(out, (video.info.width, video.info.height))
            if video.info.expected_frames != 1:
                announce_compiling()
            drawing = Drawing(out, empty_scene(video))
        with PageServer(drawing, port) as server:
            say(f"Drawing {out}; Done or Ctrl-C ends. The page is at {server.url}")
            if not no_browser:
                server.open_in_browser()
            while not (drawing.is_done or stop.requested):
                time.sleep(_POLL_SECONDS)
    say(_closing_line(drawing.saved(), out))
    exit_with("complete" if drawing.is_done else "interrupted", stop.signal_number)


def _closing_line(zones: "Zones | None", out: Path) -> str:
    if zones is None:
        return f"Nothing was drawn, so {out} was not written."
    return (
        f"Areas: {len(zones.areas)}. Lines: {len(zones.lines)}. Lengths are in {zones.scale.unit}. "
        f"Give `separate`, `batch` or `live` the option --zones {shlex.quote(str(out))}"
    )

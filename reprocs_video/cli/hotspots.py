"""`reprocs-video hotspots`."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reprocs_video.cli import exit_code, say
from reprocs_video.cli.options import SectionedCommand, run_options, span_options

if TYPE_CHECKING:
    from reprocs_video.commands.hotspots.search import Hotspot


@click.command(
    "hotspots",
    cls=SectionedCommand,
    short_help="Find clocks, screens and blinking lamps.",
    epilog="""\b
Examples:
  reprocs-video hotspots door.mp4 --out spots
  reprocs-video separate door.mp4 --out door --ignore spots/ignore.png""",
)
@click.argument("source", metavar="INPUT")
@run_options(
    out="The folder for hotspots.png, courses.csv and ignore.png.",
    overwrite="Replace those files if they are there.",
    json="Print the hotspots on standard output.",
)
@span_options
@click.pass_context
def command(
    ctx: click.Context, source: str, out: Path, quiet: bool, as_json: bool, **values: Any
) -> None:
    """Find small places that keep changing, so that `separate` can ignore them.

    INPUT is a video, a folder of stills, a TIFF stack, or - for standard input.
    """
    from tqdm import tqdm

    from reprocs_video.commands.hotspots.run import run_hotspots

    with tqdm(desc="Sampling", unit=" frames", leave=False, disable=quiet or None) as bar:
        found = run_hotspots(source, out, on_frame=bar.update, **values)
    if not quiet:
        for warning in found.warnings:
            say(f"Warning: {warning}")
        _tell(found.hotspots, out)
    if as_json:
        listed = [{"kind": hotspot.kind, "box": hotspot.box} for hotspot in found.hotspots]
        click.echo(json.dumps({"hotspots": listed}))
    if found.damage:
        say(f"{source}: {found.damage}. The readable frames were searched.")
        ctx.exit(exit_code("partial"))


def _tell(hotspots: list["Hotspot"], out: Path) -> None:
    from reprocs_video.commands.hotspots.output import IGNORE, PICTURE

    if not hotspots:
        say("Found no hotspots: no small place keeps changing, so there is nothing to ignore.")
        return
    for number, hotspot in enumerate(hotspots, 1):
        say(f"{number}: {hotspot.kind} at {','.join(map(str, hotspot.box))} (x,y,w,h)")
    option = f"--ignore {shlex.quote(str(out / IGNORE))}"
    say(f"Check the marks in {out / PICTURE}, then give `separate` the option {option}")

"""`reprocs-video hotspots`."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reprocs_video.cli import options
from reprocs_video.cli.messages import exit_with, say, warn

if TYPE_CHECKING:
    from reprocs_video.commands.hotspots.search import Hotspot


@click.command(
    "hotspots",
    cls=options.SectionedCommand,
    sections={"Input": options.SPAN_OPTIONS},
    short_help="Find clocks, screens and blinking lamps.",
    epilog="""\b
Examples:
  reprocs-video hotspots door.mp4 --out spots
  reprocs-video separate door.mp4 --out door --ignore spots/ignore.png""",
)
@click.argument("source", metavar="INPUT")
@options.out_option(help="The folder for hotspots.png, courses.csv and ignore.png.")
@click.option("--overwrite", is_flag=True, help="Replace those files if they are there.")
@options.quiet_option
@options.json_option(help="Print the hotspots on standard output.")
def command(source: str, out: Path, quiet: bool, as_json: bool, **values: Any) -> None:
    """Find small places that keep changing, so that `separate` can ignore them.

    INPUT is a video, a folder of stills, a TIFF stack, or - for standard input.
    """
    from tqdm import tqdm

    from reprocs_video.commands.hotspots.run import run_hotspots

    with tqdm(desc="Sampling", unit=" frames", leave=False, disable=quiet or None) as bar:
        found = run_hotspots(source, out, on_frame=bar.update, **values)
    if not quiet:
        warn(found.warnings)
        _say_hotspots(found.hotspots, out)
    if as_json:
        listed = [{"kind": hotspot.kind, "box": hotspot.box} for hotspot in found.hotspots]
        click.echo(json.dumps({"hotspots": listed}))
    if found.damage:
        say(f"{source}: {found.damage}. The readable frames were searched.")
        exit_with("partial")


def _say_hotspots(hotspots: list["Hotspot"], out: Path) -> None:
    from reprocs_video.commands.hotspots.run import IGNORE, PICTURE

    if not hotspots:
        say("Found no hotspots: no small place keeps changing, so there is nothing to ignore.")
        return
    for number, hotspot in enumerate(hotspots, 1):
        say(f"{number}: {hotspot.kind} at {','.join(map(str, hotspot.box))} (x,y,w,h)")
    option = f"--ignore {shlex.quote(str(out / IGNORE))}"
    say(f"Check the marks in {out / PICTURE}, then give `separate` the option {option}")

"""`reprocs-video report`."""

from pathlib import Path

import click

from reprocs_video.cli.messages import say
from reprocs_video.cli.options import PATH, quiet_option


@click.command(
    "report",
    short_help="Write one HTML page about a result or a batch.",
    epilog="""\b
Examples:
  reprocs-video report door
  reprocs-video report results --out week.html""",
)
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE.html",
    help="Where to write the page.  [default: DIR/report.html]",
)
@click.option(
    "--thorough",
    is_flag=True,
    help="Show every result and a picture of every event, however long that takes.",
)
@quiet_option
def command(folder: Path, out: Path | None, thorough: bool, quiet: bool) -> None:
    """Write one HTML page about DIR, the --out of separate, batch or live.

    It shows each event and track, where time was spent, and any warnings. The page needs no
    other file, so it can be sent on as it is.
    """
    from reprocs_video.commands.report import write_report

    path = write_report(folder, out, thorough)
    if not quiet:
        say(f"Wrote {path}")

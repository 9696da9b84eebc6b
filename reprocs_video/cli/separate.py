"""`reprocs-video separate`."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reprocs_video.cli import options
from reprocs_video.cli.messages import (
    announce_compiling,
    counted,
    exit_with,
    say,
    say_zone_totals,
    warn,
)
from reprocs_video.errors import ReprocsError, SettingsError

if TYPE_CHECKING:
    from reprocs_video.commands.separate import Job, Progress
    from reprocs_video.results.summary import Summary

_EXAMPLES = """\b
Examples:
  reprocs-video separate door.mp4 --out door
  reprocs-video separate road.mkv --out road --start 1:30:00 --outputs events,clips
  reprocs-video separate --join night/*.mp4 --out night --outputs events,reel
  reprocs-video separate maze.mp4 --out maze --objects 1 --zones maze.json --scale 250px=40cm
  reprocs-video separate stills/ --fps 1/60 --out timelapse --ignore 0,0,400,40
  reprocs-video separate empty.mp4 --out empty --save-model arena.npz
  reprocs-video separate mouse.mp4 --out mouse --model arena.npz --freeze
  ffmpeg -i door.mp4 -c copy -f matroska - | reprocs-video separate - --out door
  reprocs-video separate door.mp4 --out - --outputs overlay | ffplay -

\b
Exit codes: 0 complete, 1 failed, 2 wrong command line, 3 damaged input (every readable
frame is written), 130 or 143 interrupted."""
_INPUT = click.Path(allow_dash=True, readable=False)
_SIGPIPE = 13  # Windows' signal module lacks it


@click.command(
    "separate", cls=options.SectionedCommand, sections=options.recipe_sections(), epilog=_EXAMPLES
)
@click.argument("sources", metavar="INPUT", nargs=-1, required=True, type=_INPUT)
@click.option("--join", is_flag=True, help="Take several INPUTs as one camera's recording.")
@options.out_option(
    type=str, help="The folder for the results, or - to write one video to standard output."
)
@click.option("--overwrite", is_flag=True, help="Replace results that are already there.")
@options.quiet_option
@options.json_option(help="Print the summary on standard output.")
def command(quiet: bool, as_json: bool, **values: Any) -> None:
    """Separate one video into background, foreground, masks, events and tracks.

    INPUT is a video, a folder of stills, a TIFF stack, or - for standard input.
    """
    from reprocs_video.commands.common.stop import Stop
    from reprocs_video.commands.separate import run_job

    job, stop = _build_job(**values), Stop()
    if job.to_stdout and as_json:
        raise SettingsError("--out - and --json both need standard output; leave one out")
    if job.to_stdout and sys.stdout.isatty():
        raise SettingsError("--out - writes a video; pipe it to a program, or into a file")
    with stop.on_signals():
        try:
            with _progress_display(quiet) as show:
                summary = run_job(job, progress=show, stop=stop)
        except KeyboardInterrupt:
            say("Interrupted before the first frame; nothing was written.")
            exit_with("interrupted", stop.signal_number)
        except ReprocsError as error:
            if isinstance(error.__cause__, BrokenPipeError):  # the reading program has quit
                exit_with("interrupted", _SIGPIPE)
            raise
        _say_outcome(job, summary, quiet)
        if as_json:
            click.echo(summary.to_json())
    exit_with(summary.status, stop.signal_number)


def parse_job(arguments: list[str]) -> "Job":
    """Read this command's arguments without running it."""
    try:
        return _build_job(**command.make_context("separate", arguments).params)
    except click.UsageError as error:
        raise SettingsError(error.format_message()) from None


def _build_job(sources: tuple[str, ...], join: bool, out: str, **values: Any) -> "Job":
    from reprocs_video.commands.separate import Job

    if len(sources) > 1 and not join:
        raise SettingsError(
            f"{len(sources)} inputs were given; add --join if they are one recording, use batch "
            "if they are not, and put a name with spaces in quotes"
        )
    values |= {"input": sources[0], "join": tuple(map(Path, sources)) if join else ()}
    return options.build_recipe(Job, values | {"out": Path(out), "to_stdout": out == "-"})


@contextmanager
def _progress_display(quiet: bool) -> Iterator[Callable[["Progress"], None] | None]:
    """Yield a callback that draws a bar. It shows only on a terminal, once the input is open."""
    from tqdm import tqdm

    bar = None

    def show(progress: "Progress") -> None:
        nonlocal bar
        if bar is None:
            announce_compiling()
            total = progress.expected_frames
            bar = tqdm(desc="Learning", total=total, unit=" frames", leave=False, disable=None)
            stack.enter_context(bar)
        elif progress.frames == 1:
            bar.set_description("Separating", refresh=False)
            bar.reset()  # training would spoil the estimate of the time left
        bar.update(progress.frames - bar.n)

    with ExitStack() as stack:
        yield None if quiet else show


def _say_outcome(job: "Job", summary: "Summary", quiet: bool) -> None:
    from reprocs_video.results.zones_file import stored_zones

    if not quiet:
        warn(summary.warnings)
        say_zone_totals(summary.zone_totals, stored_zones(summary).directions)
        say(_closing_line(job, summary))
    if summary.status == "partial":
        say(f"{summary.input.name}: {summary.error}. Every readable frame was separated.")


def _closing_line(job: "Job", summary: "Summary") -> str:
    from reprocs_video.results.excerpts import CUTTING_STOPPED

    verb = "Interrupted after" if summary.status == "interrupted" else "Separated"
    line = (
        f"{verb} {counted(summary.frames, 'frame')} in {summary.timings.seconds:.1f} s, "
        f"with {counted(summary.events, 'event')}."
    )
    if summary.status == "interrupted" and CUTTING_STOPPED not in summary.warnings:
        start = math.floor(round(summary.end * 1000, 3)) / 1000  # down to 1 ms, to skip no frame
        line += f" To go on, give --start {start:.12g} and another --out."
    if job.to_stdout:
        return line
    line += f" Wrote {', '.join([*summary.files, 'summary.json'])} to {job.out}"
    return f"{line}, and {job.save_model}" if job.save_model and summary.finished else line

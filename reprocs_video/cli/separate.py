"""`reprocs-video separate`."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reprocs_video.cli import exit_code, say
from reprocs_video.cli.options import (
    SectionedCommand,
    build_recipe,
    job_options,
    run_options,
    save_model_option,
)
from reprocs_video.errors import ReprocsError, SettingsError

if TYPE_CHECKING:
    from reprocs_video.commands.separate import Job, Progress
    from reprocs_video.results.summary import Summary, Totals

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
_SIGPIPE = 13  # Windows' signal module lacks it


@click.command("separate", cls=SectionedCommand, epilog=_EXAMPLES)
@click.argument(
    "sources",
    metavar="INPUT",
    nargs=-1,
    required=True,
    type=click.Path(allow_dash=True, readable=False),
)
@click.option(
    "--join",
    "joins",
    is_flag=True,
    help="Take several INPUTs as one camera's recording.",
)
@run_options(
    out="The folder for the results, or - to write one video to standard output.",
    out_type=click.STRING,
    overwrite="Replace results that are already there.",
    json="Print the summary on standard output.",
)
@job_options
@save_model_option
@click.pass_context
def command(ctx: click.Context, quiet: bool, as_json: bool, **values: Any) -> None:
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
            ctx.exit(exit_code("interrupted", stop.signal_number))
        except ReprocsError as error:
            if isinstance(error.__cause__, BrokenPipeError):  # the reader has had enough
                ctx.exit(exit_code("interrupted", _SIGPIPE))
            raise
        _tell(job, summary, quiet)
        if as_json:
            click.echo(summary.to_json())
    ctx.exit(exit_code(summary.status, stop.signal_number))


def parse_job(arguments: list[str]) -> "Job":
    """Read this command's arguments without running it."""
    try:
        return _build_job(**command.make_context("separate", arguments).params)
    except click.UsageError as error:
        raise SettingsError(error.format_message()) from None


def _build_job(sources: tuple[str, ...], joins: bool, out: str, **values: Any) -> "Job":
    from reprocs_video.commands.separate import Job

    if len(sources) > 1 and not joins:
        raise SettingsError(
            f"{len(sources)} inputs were given; add --join if they are one recording, use batch "
            "if they are not, and put a name with spaces in quotes"
        )
    values |= {"input": sources[0], "join": tuple(map(Path, sources)) if joins else ()}
    return build_recipe(Job, values | {"out": Path(out), "to_stdout": out == "-"})


def announce_compiling() -> None:
    """Explain the wait, if this run has to compile the engine."""
    from reprocs_video.engine.kernels import are_cached

    if not are_cached():
        say("Compiling the engine for this machine. Later runs start at once.")


@contextmanager
def _progress_display(quiet: bool) -> Iterator[Callable[["Progress"], None] | None]:
    """A bar that appears once the input is open, and only on a terminal."""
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


def _tell(job: "Job", summary: "Summary", quiet: bool) -> None:
    from reprocs_video.results.zones_file import stored_zones

    if not quiet:
        for warning in summary.warnings:
            say(f"Warning: {warning}")
        for line in zone_lines(summary.zone_totals, stored_zones(summary).directions):
            say(line)
        say(_closing_line(job, summary))
    if summary.status == "partial":
        say(f"{summary.input.name}: {summary.error}. Every readable frame was separated.")


def zone_lines(totals: "Totals", directions: dict[str, dict[str, str]]) -> Iterator[str]:
    """`directions` has each line's names for its left and its right."""
    for name, area in totals.areas.items():
        yield f"{name}: {_count(area.visits, 'visit')}, {area.seconds:.1f} s in all"
    for name, line in totals.lines.items():
        left, right = map(direction_words, directions[name].values())
        yield f"{name}: {line.left} crossed {left}, {line.right} {right}"


def direction_words(direction: str) -> str:
    """The words that follow "crossed"."""
    return f"to the {direction}" if direction in ("left", "right") else direction


def _closing_line(job: "Job", summary: "Summary") -> str:
    from reprocs_video.results.excerpts import CUTTING_STOPPED

    verb = "Interrupted after" if summary.status == "interrupted" else "Separated"
    line = (
        f"{verb} {_count(summary.frames, 'frame')} in {summary.timings.seconds:.1f} s, "
        f"with {_count(summary.events, 'event')}."
    )
    if summary.status == "interrupted" and CUTTING_STOPPED not in summary.warnings:
        start = math.floor(round(summary.end * 1000, 3)) / 1000  # rounding up would skip a frame
        line += f" To go on, give --start {start:.12g} and another --out."
    if job.to_stdout:
        return line
    line += f" Wrote {', '.join([*summary.files, 'summary.json'])} to {job.out}"
    return f"{line}, and {job.save_model}" if job.save_model and summary.finished else line


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"

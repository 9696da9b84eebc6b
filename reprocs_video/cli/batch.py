"""`reprocs-video batch`."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reprocs_video.cli import options
from reprocs_video.cli.messages import COMPILING, exit_with, say, warn
from reprocs_video.errors import ReprocsError, SettingsError

if TYPE_CHECKING:
    from reprocs_video.commands.batch.outcome import Outcome
    from reprocs_video.commands.batch.run import Batch
    from reprocs_video.commands.batch.workers import Updates, Workers

_EXAMPLES = """\b
Examples:
  reprocs-video batch recordings --out results
  reprocs-video batch monday tuesday --out week --jobs 8 --outputs events,clips
  reprocs-video batch trials --out study --objects 1 --zones arena.json
  reprocs-video batch /shared/recordings --out /shared/results --scheduler tcp://head:8786

\b
Exit codes: 0 all complete, 1 some failed or changed, 2 wrong command line, 3 some inputs
were damaged, 130 or 143 interrupted."""
_MAX_DEFAULT_JOBS = 4  # a job can take 2 GB at 4K
_BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


@click.command(
    "batch",
    cls=options.SectionedCommand,
    sections=options.recipe_sections(without=["save_model"]),
    epilog=_EXAMPLES,
)
@click.argument("sources", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@options.out_option(help="The folder for all results.")
@click.option(
    "--overwrite",
    is_flag=True,
    help="Replace results whose input or settings have changed, or whose engine is older.",
)
@options.quiet_option
@options.json_option(help="Print a line for each input on standard output.")
@click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1),
    help=f"Videos to separate at once.  [default: one for each core, up to {_MAX_DEFAULT_JOBS}]",
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, which shares our files."
)
def command(
    sources: tuple[Path, ...],
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
    as_json: bool,
    **values: Any,
) -> None:
    """Separate many videos, each into its own folder.

    An INPUT is a video, or a folder that is searched for videos. Run it again to go on where it
    stopped: finished results are skipped. DIR/batch.csv says how each input fared, and
    DIR/batch-tracks.csv has the figures of every track.
    """
    from reprocs_video.commands.batch.run import Batch
    from reprocs_video.commands.common.stop import Stop
    from reprocs_video.commands.separate import Job

    if Path("-") in sources:
        raise SettingsError("batch reads files; give standard input to `separate -`")
    if jobs and scheduler is not None:
        raise SettingsError("--jobs counts local processes; leave it out with --scheduler")
    template = options.build_recipe(Job, values | {"input": sources[0], "out": out})
    batch, stop = Batch(sources, template), Stop()
    with (
        _workers(jobs, scheduler, silent=quiet or not batch.jobs) as workers,
        stop.on_signals(),
        closing(batch.run(workers, stop)) as updates,
    ):
        for outcome in _with_progress(updates, batch, quiet):
            _say_outcome(outcome, quiet)
            if as_json:
                click.echo(json.dumps(outcome.row(batch.out)))
    if not quiet:
        warn(batch.warnings)
        if older := sum(bool(o.summary and o.summary.is_outdated) for o in batch.outcomes.values()):
            say(f"An older engine made {older} of the results; add --overwrite to redo those.")
        say(_closing_line(batch, out))
    exit_with("interrupted" if stop.requested else batch.status, stop.signal_number)


@contextmanager
def _workers(jobs: int | None, scheduler: str | None, silent: bool) -> Iterator["Workers"]:
    from reprocs_video.commands.batch.workers import LocalWorkers
    from reprocs_video.threads import count_cores

    if scheduler is None:
        yield LocalWorkers(jobs or min(count_cores(), _MAX_DEFAULT_JOBS))
        return
    if not find_spec("distributed"):
        raise ReprocsError("--scheduler needs Dask; in the checkout, run pip install '.[cluster]'")
    from reprocs_video.commands.batch.cluster import connect

    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # batch.csv gives each cause
    with connect(scheduler) as cluster:
        if not silent and not cluster.has_workers():
            say(f"Waiting for workers to join {scheduler}.")
        yield cluster


def _with_progress(updates: "Updates", batch: "Batch", quiet: bool) -> Iterator["Outcome"]:
    """Yield the outcomes, and meanwhile draw one progress bar for all workers on a terminal."""
    from tqdm import tqdm

    from reprocs_video.commands.batch.workers import Advance

    total, left = len(batch.jobs), {job.out for job in batch.jobs}
    shares: dict[Path, float] = {}
    may_say_compiling = not quiet
    with tqdm(total=total, bar_format=_BAR, leave=False, disable=quiet or not left or None) as bar:
        for update in updates:
            if isinstance(update, Advance):
                shares[update.folder] = update.share
                if update.is_compiling and may_say_compiling:
                    may_say_compiling = False
                    bar.clear()
                    say(COMPILING)
            else:
                left.discard(update.folder)
                shares.pop(update.folder, None)
                bar.clear()
                yield update
            bar.n = total - len(left) + sum(shares.values())
            bar.set_description_str(f"{total - len(left)} of {total} videos")


def _say_outcome(outcome: "Outcome", quiet: bool) -> None:
    if outcome.summary and not outcome.skipped and not quiet:
        warn(f"{outcome.input}: {warning}" for warning in outcome.summary.warnings)
    if outcome.cause:
        cause = outcome.cause.removeprefix(f"{outcome.input}: ")
        say(f"{outcome.status.capitalize()}: {outcome.input}: {cause}")


def _closing_line(batch: "Batch", out: Path) -> str:
    if batch.is_refused:
        return f"Nothing was done. Give the earlier settings, or another --out than {out}."
    counts = Counter(
        "skipped as already complete" if o.skipped and o.status == "complete" else o.status
        for o in batch.outcomes.values()
    )
    tally = ", ".join(f"{number} {status}" for status, number in counts.items())
    advice = "; run it again to go on" if counts["pending"] or counts["interrupted"] else ""
    overviews = [out / name for name in ("report.html", "reel.mp4") if (out / name).is_file()]
    return f"{tally}. See {', '.join(map(str, [*overviews, out / 'batch.csv']))}{advice}"

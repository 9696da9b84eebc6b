"""Score the chosen methods on the chosen scenes, and write the tables."""

import csv
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks.accuracy.methods import METHODS
from benchmarks.accuracy.scenes import find_scenes
from benchmarks.accuracy.tables import Table, disturbed_table, scenes_table, subjects_table
from benchmarks.accuracy.tracks import tracks_table
from benchmarks.tools import clips_option, footage_option, markdown, out_option, use_one_thread

TABLES = ("accuracy", "disturbed", "subjects", "tracks")


def write(table: Table, path: Path) -> None:
    header, rows = table
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    path.with_suffix(".md").write_text(markdown(header, rows), encoding="utf-8")
    click.echo(markdown(header, rows))


@click.command()
@footage_option
@out_option
@clips_option
@click.option("--table", "-t", "tables", multiple=True, type=click.Choice(TABLES), default=TABLES)
@click.option("--method", "-m", "methods", multiple=True, type=click.Choice(list(METHODS)))
@click.option("--scene", "-s", "parts", multiple=True, help="Only scenes with this in their name.")
@click.option("--jobs", type=click.IntRange(1), default=2, show_default=True)
def main(
    footage: Path,
    out: Path,
    clips: Path,
    tables: tuple[str],
    methods: tuple[str],
    parts: tuple[str],
    jobs: int,
) -> None:
    """Make every table, with every method and scene, unless some are picked (repeat -t, -m, -s).

    `file`, `pipe` and `threshold` are ours. `twice-the-size` and `every-other-frame` are ours on
    altered copies of the file, and should score about the same as `file`.
    """
    scenes = [s for s in find_scenes(footage) if any(part in s.name for part in parts or [""])]
    if not scenes:
        raise click.UsageError(f"no such scene in {footage}: need NAME/truth.mkv and video.mp4")
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), use_one_thread)
    makers = {
        "accuracy": lambda: scenes_table(pool, scenes, methods or list(METHODS)),
        "disturbed": lambda: disturbed_table(pool, scenes),
        "subjects": lambda: subjects_table(pool, clips),
        "tracks": lambda: tracks_table(pool, clips, footage),
    }
    try:
        for name in tables:
            write(makers[name](), out / name)
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()

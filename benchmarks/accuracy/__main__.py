"""Score the chosen methods on the chosen scenes, and write the tables."""

import csv
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks.accuracy import figures
from benchmarks.accuracy.methods import METHODS
from benchmarks.accuracy.scenes import find_scenes
from benchmarks.accuracy.scoreboard import QUICK, find_cases
from benchmarks.accuracy.tables import (
    Table,
    disturbed_table,
    measure,
    scenes_table,
    scoreboard_table,
    subjects_table,
)
from benchmarks.tools import (
    FOLDER,
    clips_option,
    footage_option,
    markdown,
    out_option,
    use_one_thread,
)

TABLES = ("accuracy", "disturbed", "subjects", "scoreboard")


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
@click.option("--troubles", required=True, type=FOLDER, help="The scripts that draw troubles.")
@click.option("--table", "-t", "tables", multiple=True, type=click.Choice(TABLES), default=TABLES)
@click.option("--method", "-m", "methods", multiple=True, type=click.Choice(list(METHODS)))
@click.option("--scene", "-s", "parts", multiple=True, help="Only clips with this in their name.")
@click.option("--quick", is_flag=True, help="Only the part of the scoreboard that CI runs.")
@click.option("--record", is_flag=True, help="Keep the scoreboard's figures as the ones to hold.")
@click.option("--jobs", type=click.IntRange(1), default=2, show_default=True)
def main(
    footage: Path,
    out: Path,
    clips: Path,
    troubles: Path,
    tables: tuple[str, ...],
    methods: tuple[str, ...],
    parts: tuple[str, ...],
    quick: bool,
    record: bool,
    jobs: int,
) -> None:
    """Make every table, with every method and scene, unless some are picked (repeat -t, -m, -s).

    It fails if a figure of the scoreboard has fallen from the recorded one.

    `file`, `pipe`, `step` and `threshold` are ours. `twice-the-size` and `every-other-frame` are
    ours on altered copies of the file, and should score about the same as `file`.
    """

    def is_picked(name: str) -> bool:
        return any(part in name for part in parts or [""])

    scenes = [scene for scene in find_scenes(footage) if is_picked(scene.name)]
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), use_one_thread)
    makers = {
        "accuracy": lambda: scenes_table(pool, scenes, methods or list(METHODS)),
        "disturbed": lambda: disturbed_table(pool, scenes),
        "subjects": lambda: subjects_table(pool, clips),
    }
    try:
        for name in makers:
            if name in tables and not quick:
                write(makers[name](), out / name)
        if "scoreboard" in tables:
            cases = find_cases(footage, clips, troubles)
            names = filter(is_picked, QUICK if quick else cases)
            check(measure(pool, (cases[name] for name in names)), record, out / "scoreboard")
    finally:
        pool.shutdown(cancel_futures=True)


def check(measured: list[figures.Figure], record: bool, path: Path) -> None:
    header, rows = scoreboard_table(measured, figures.read_recorded())
    write((header, rows), path)
    if record:
        figures.record(measured)
    elif not rows:
        raise click.UsageError("no clip has such a name")
    elif fallen := [f"{clip}: {name}" for clip, name, *_, verdict in rows if verdict]:
        raise click.ClickException(f"worse than recorded, or not recorded: {'; '.join(fallen)}")


if __name__ == "__main__":
    main()

"""Take the chosen measures, and write the table and the plot."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks.speed.bench import SMALL_SCENES, Bench
from benchmarks.speed.measures import MEASURES, take
from benchmarks.speed.timing import Row, run_separate
from benchmarks.tools import FOLDER, clips_option, footage_option, markdown, out_option

PLOT = "accuracy-against-speed.png"
HEADER = "measure", "result", "target", "detail"


def table(rows: list[Row]) -> str:
    return markdown(HEADER, map(_cells, rows))


def _cells(row: Row) -> tuple[str, ...]:
    target = ""
    if row.at_most is not None:
        target = f"at most {row.at_most:g}" + (", missed" if row.value > row.at_most else "")
    if row.at_least is not None:
        target = f"at least {row.at_least:g}" + (", missed" if row.value < row.at_least else "")
    decimals = {"MB": 0, "dB": 1}.get(row.unit, 2)
    return row.label, f"{row.value:.{decimals}f} {row.unit}", target, row.detail


def save_plot(accuracy_csv: Path, rows: list[Row], picture: Path) -> None:
    from benchmarks.speed.plot import draw  # kept out of the measuring processes' memory

    try:
        draw(accuracy_csv, {row.label: row.value for row in rows}).savefig(picture)
    except (FileNotFoundError, KeyError) as missing:
        click.echo(f"No plot: it needs `make accuracy`, `masks` and `peers` ({missing}).", err=True)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*MEASURES, "plot"]))
@footage_option
@clips_option
@out_option
@click.option("--dvr-scan", type=click.Path(path_type=Path, resolve_path=True), required=True)
@click.option(
    "--images", type=FOLDER, default="docs/images", show_default=True, help="For the plot."
)
@click.option("--rounds", type=click.IntRange(1), default=2, show_default=True)
@click.option("--frames", type=click.IntRange(1), help="Cut every clip short, for a quick trial.")
def main(
    names: tuple[str],
    footage: Path,
    clips: Path,
    out: Path,
    dvr_scan: Path,
    images: Path,
    rounds: int,
    frames: int | None,
) -> None:
    """Take the named measures, or all, on a quiet Linux machine that has ffmpeg.

    The footage must hold CDnet's scenes as cdnet-NAME/video.mp4. Each measure replaces its own
    earlier rows in speed.md. The plot also uses the last results of `make accuracy`.
    """
    bench, store = Bench(footage, clips, dvr_scan, rounds, frames), out / "speed.json"
    out.mkdir(parents=True, exist_ok=True)
    results = json.loads(store.read_bytes()) if store.exists() else {}
    run_separate(bench.clip(SMALL_SCENES[0], 10))  # so that no measure compiles the kernels
    for name in (name for name in MEASURES if name in names or not names):
        # A child inherits its parent's peak memory, so each measure gets a fresh parent.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            results[name] = pool.submit(take, name, bench).result()
        store.write_text(json.dumps(results), encoding="utf-8")
        click.echo(table(results[name]))
    rows = [Row(*row) for name in MEASURES for row in results.get(name, [])]
    (out / "speed.md").write_text(table(rows), encoding="utf-8")
    if "plot" in names or not names:
        save_plot(out / "accuracy.csv", rows, images / PLOT)


if __name__ == "__main__":
    main()

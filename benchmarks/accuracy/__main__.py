"""Score the chosen methods on the chosen scenes, and write the table."""

import csv
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path
from statistics import mean

import click
from tqdm import tqdm

from benchmarks.accuracy.methods import METHODS
from benchmarks.accuracy.scenes import Scene, find_scenes
from benchmarks.tools import footage_option, markdown, out_option, use_one_thread


def score_all(scenes: list[Scene], methods: list[str], jobs: int) -> dict[str, list[float]]:
    """For each scene's name, the F-measure of each method."""
    with ProcessPoolExecutor(jobs, get_context("spawn"), use_one_thread) as pool:
        rows = {scene.name: [pool.submit(METHODS[m], scene) for m in methods] for scene in scenes}
        pending = [score for row in rows.values() for score in row]
        try:
            for score in tqdm(as_completed(pending), total=len(pending), disable=None):
                score.result()
        finally:
            pool.shutdown(cancel_futures=True)
    return {name: [score.result() for score in row] for name, row in rows.items()}


@click.command()
@footage_option
@out_option
@click.option("--method", "-m", "methods", multiple=True, type=click.Choice(list(METHODS)))
@click.option("--scene", "-s", "parts", multiple=True, help="Only scenes with this in their name.")
@click.option("--jobs", type=click.IntRange(1), default=2, show_default=True)
def main(footage: Path, out: Path, methods: tuple[str], parts: tuple[str], jobs: int) -> None:
    """Score every method on every scene, unless some are picked (repeat -m and -s).

    `file` and `pipe` are ours. `twice-the-size` and `every-other-frame` are ours on altered
    copies of the file, and should score about the same as `file`.
    """
    scenes = [s for s in find_scenes(footage) if any(part in s.name for part in parts or [""])]
    if not scenes:
        raise click.UsageError(f"no such scene in {footage}: need NAME/truth.mkv and video.mp4")
    columns = list(methods or METHODS)
    scores = score_all(scenes, columns, jobs)
    means = [mean(column) for column in zip(*scores.values(), strict=True)]
    header = ["scene", *columns]
    rows = [[name, *(f"{f:.3f}" for f in row)] for name, row in [*scores.items(), ("mean", means)]]
    out.mkdir(parents=True, exist_ok=True)
    with (out / "accuracy.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    (out / "accuracy.md").write_text(markdown(header, rows), encoding="utf-8")
    click.echo(markdown(header, rows))


if __name__ == "__main__":
    main()

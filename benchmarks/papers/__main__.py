"""Redraw the figures of docs/papers.md and docs/hotspots.md, and print the tables."""

import argparse
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.papers.planted import draw_hotspots
from benchmarks.papers.reprocs_figures import draw_correlation_sweep, draw_section_v
from benchmarks.papers.sparse_pca_figures import draw_heavy_tails, draw_spike_model


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "docs" / "images")
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):  # the matrices are too small to gain from threads
        for draw in draw_section_v, draw_correlation_sweep, draw_spike_model, draw_heavy_tails:
            draw(folder)
        draw_hotspots(folder)
    print(f"\nDrew the figures in {folder}, in {time.process_time():.0f} s of processor time.")


if __name__ == "__main__":
    main()

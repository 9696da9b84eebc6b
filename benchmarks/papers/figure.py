"""The look that the figures share, and the tables printed beside them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def panels(count: int, **options: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(max(4.2 * count, 8), 3.8), layout="constrained")
    return figure, figure.subplots(1, count, **options)


def save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100, metadata={"Software": None})


def print_table(title: str, columns: Sequence[Any], rows: Mapping[str, Iterable[float]]) -> None:
    """Print Markdown, as docs/papers.md has it."""
    print(f"\n| {title} | {' | '.join(map(str, columns))} |")
    print("| --- " * (len(columns) + 1) + "|")
    for name, values in rows.items():
        print(f"| {name} | {' | '.join(f'{value:.3g}' for value in values)} |", flush=True)

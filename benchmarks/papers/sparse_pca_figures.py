"""‖U⊥ᵀQ‖₂ on the spike model, against samples, dimension, γ and the weight of the tails."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from benchmarks.papers.figure import panels, print_table, save
from reprocs_video.algorithms.vectors import Reals, subspace_error
from simulations import spike_model as spike

RUNS = 20
DIMENSION = 500
METHODS: dict[str, Callable[..., Reals]] = {
    "sparse PCA": spike.truncated,
    "sparse PCA by deflation": spike.deflated,
    "sparse PCA, no dense start": spike.truncated_from_the_start,
    "streaming PCA": spike.untruncated,
    "batch PCA": spike.batch,
    "sparse ECA": spike.elliptical,
    "sparse PCA, B = samples / 10": spike.truncated_in_ten_blocks,
}
Trial = Callable[[str, Reals, float], Reals]


def sweep(
    names: Sequence[str],
    values: Sequence[float],
    draw: Callable[..., Reals],
    trial: Trial = lambda name, samples, _: METHODS[name](samples),
) -> dict[str, Reals]:
    """Each method's errors, shape (values, runs). All methods see the same samples."""
    errors = {name: np.empty((len(values), RUNS)) for name in names}
    for row, run in np.ndindex(len(values), RUNS):
        samples = draw(np.random.default_rng([1, run]), values[row])
        truth = spike.components(samples.shape[1])
        for name in names:
            errors[name][row, run] = subspace_error(trial(name, samples, values[row]), truth)
    return errors


def show(axes: Axes, label: str, values: Sequence[float], errors: dict[str, Reals]) -> None:
    for name, runs in errors.items():
        low, median, high = np.percentile(runs, [25, 50, 75], axis=1)
        colour = f"C{list(METHODS).index(name)}"
        axes.plot(values, median, "o-", color=colour, markersize=3, label=name)
        axes.fill_between(values, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set(xlabel=label, xscale="log", ylim=(0, 1.03))
    axes.set_xticks(values, [f"{value:g}" for value in values], fontsize=8)
    axes.minorticks_off()
    print_table(label, values, {name: np.median(runs, axis=1) for name, runs in errors.items()})


def with_sparsity(name: str, samples: Reals, sparsity: float) -> Reals:
    method = METHODS[name]
    return method(samples, sparsity) if "sparse" in name else method(samples)


def draw_spike_model(folder: Path) -> None:
    figure, (left, middle, right) = panels(3, sharey=True)
    names = [name for name in METHODS if name != "sparse ECA"]
    counts, dimensions = [600, 1000, 2000, 4000], [100, 200, 500, 1000, 2000, 5000]
    sparsities = [5, 10, 15, 20, 40, 100, 500]

    errors = sweep(names, counts, lambda rng, count: spike.draw(rng, count, DIMENSION))
    show(left, f"samples (p = {DIMENSION})", counts, errors)
    names.remove("sparse PCA, B = samples / 10")
    errors = sweep(names, dimensions, lambda rng, size: spike.draw(rng, spike.SAMPLES, size))
    show(middle, f"dimension p ({spike.SAMPLES} samples)", dimensions, errors)
    names.remove("sparse PCA, no dense start")
    errors = sweep(
        names, sparsities, lambda rng, _: spike.draw(rng, spike.SAMPLES, DIMENSION), with_sparsity
    )
    show(right, f"rows kept γ (p = {DIMENSION}, {spike.SAMPLES} samples)", sparsities, errors)

    left.set_ylabel(r"$\|U_\perp^T Q\|_2$")
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=6)
    save(figure, folder / "sparse-pca.png")


def draw_heavy_tails(folder: Path) -> None:
    figure, axes = panels(1)
    freedoms = [1, 2, 3, 5, 10, 30]
    errors = sweep(
        ["sparse ECA", "sparse PCA", "streaming PCA", "batch PCA"],
        freedoms,
        lambda rng, freedom: spike.draw(rng, 2 * spike.SAMPLES, DIMENSION, freedom),
    )
    show(axes, "degrees of freedom (fewer: heavier tails)", freedoms, errors)
    axes.set_ylabel(r"$\|U_\perp^T Q\|_2$")
    figure.legend(loc="outside upper center", ncols=4)
    save(figure, folder / "sparse-eca.png")

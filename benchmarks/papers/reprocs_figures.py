"""Section V of the ReProCS paper, and a sweep of its autoregressive coefficient b."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from benchmarks.papers.figure import panels, print_table, save
from reprocs_video.algorithms.vectors import Reals
from simulations import signal_model as model
from simulations.pcp import pcp_error

RUNS = 100
FEWER_RUNS = 20  # for PCP, detection and the sweep
PCP_TIMES = [200, 400, 600, 800, 1000, 1200, 1500]
CORRELATIONS = [0, 0.2, 0.4, 0.5, 0.7, 0.9, 0.95, 0.99]


def draw_section_v(folder: Path) -> None:
    known = [model.run_reprocs(model.draw(seed)) for seed in range(RUNS)]
    detected = [model.run_reprocs(model.draw(seed), detect=True) for seed in range(FEWER_RUNS)]
    figure, (left, middle, right) = panels(3)
    _show_support(left, known, detected)
    _show_subspace(middle, known, detected)
    _show_errors(right, known)
    for axes in left, middle, right:
        axes.set_xlabel("vectors since training (grey lines: changes)")
        axes.legend(fontsize=8, loc="lower left")
        for change in model.CHANGE_TIMES:
            axes.axvline(change, color="grey", linewidth=0.8)
    save(figure, folder / "reprocs-section-v.png")


def _show_support(axes: Axes, known: list[model.Run], detected: list[model.Run]) -> None:
    rows = {}
    for name, runs, style in ("changes given", known, "-"), ("changes detected", detected, ":"):
        exact = np.array([run.exact_support for run in runs])
        axes.plot(exact.mean(axis=0), style, linewidth=2, label=name)
        unconverged = sum((run.converged == 0).sum() for run in runs)
        rows[name] = [len(runs), (exact == 0).sum(), unconverged]
    axes.set(title="Share of runs with the exact support", ylim=(0, 1.05))
    print_table("section V", ["runs", "wrong supports", "unconverged solves"], rows)


def _show_subspace(axes: Axes, known: list[model.Run], detected: list[model.Run]) -> None:
    first = model.CHANGE_TIMES[0]
    times = np.arange(first, model.LENGTH)
    errors = np.array([run.subspace_error for run in known])
    axes.semilogy(times, errors.mean(axis=0)[first:], label="changes given")
    axes.fill_between(times, errors.min(axis=0)[first:], errors.max(axis=0)[first:], alpha=0.2)
    found = np.mean([run.subspace_error for run in detected], axis=0)
    axes.semilogy(times, found[first:], ":", linewidth=2, label="changes detected")
    rounds = np.arange(model.ROUNDS + 1)
    rows = {"0.6^(k−1)": 0.6**rounds}
    for number, change in enumerate(model.CHANGE_TIMES, 1):
        starts = change + model.BLOCK * rounds
        label = "$0.6^{k-1}$, for reference" if change == first else None
        axes.stairs(
            0.6**rounds,
            [*starts, starts[-1] + model.BLOCK],
            baseline=None,
            color="black",
            linestyle="--",
            label=label,
        )
        rows[f"change {number}, mean"] = errors[:, starts].mean(axis=0)
        rows[f"change {number}, worst run"] = errors[:, starts].max(axis=0)
    axes.set(title="Subspace error (mean and range)", ylim=(5e-5, 1.5))
    print_table("interval k", list(rounds + 1), rows)


def _show_errors(axes: Axes, known: list[model.Run]) -> None:
    ours = np.mean([run.sparse_error for run in known], axis=0)
    signals = map(model.draw, range(FEWER_RUNS))
    theirs = np.mean(
        [[pcp_error(signal, time) for time in PCP_TIMES] for signal in signals], axis=0
    )
    first = model.CHANGE_TIMES[0]  # before it, only rounding error is left
    axes.semilogy(np.arange(first, model.LENGTH), ours[first:], label="ReProCS")
    axes.semilogy(PCP_TIMES, theirs, "^", color="C3", label="PCP on all vectors so far")
    axes.set_title(r"$\|\hat S_t - S_t\|_2 / \|S_t\|_2$")
    axes.set_ylim(1e-5, 1.5)
    blocks = [ours[time - model.BLOCK : time].mean() for time in PCP_TIMES]
    print_table("vectors so far", PCP_TIMES, {"ReProCS": blocks, "PCP": theirs})


def _after_one_change(correlation: float, scale: float) -> Reals:
    """The share of exact supports, and the subspace error after the last round."""
    first, second = model.CHANGE_TIMES
    signals = (model.draw(seed, correlation, scale) for seed in range(FEWER_RUNS))
    runs = [model.run_reprocs(signal, second) for signal in signals]
    return np.mean([(r.exact_support[first:].mean(), r.subspace_error[-1]) for r in runs], axis=0)


def draw_correlation_sweep(folder: Path) -> None:
    figure, (left, right) = panels(2)
    steady = np.sqrt((1 - np.square(CORRELATIONS)) / (1 - model.CORRELATION**2))
    rows: dict[str, Reals] = {}
    for name, scales in ("same innovations", np.ones_like(steady)), ("same variance", steady):
        exact, missed = np.array(list(map(_after_one_change, CORRELATIONS, scales))).T
        left.plot(CORRELATIONS, exact, "o-", label=name)
        right.semilogy(CORRELATIONS, missed, "o-")
        rows |= {
            f"wrong supports (%), {name}": 100 * (1 - exact),
            f"subspace error, {name}": missed,
        }
    left.set_title("Share of vectors with the exact support")
    right.set_title(f"Subspace error after {model.ROUNDS} rounds")
    for axes in left, right:
        axes.axvspan(0, 0.4, color="grey", alpha=0.12, label="the theorem's range of b")
        axes.set_xlabel("b")
    left.legend()
    print_table("b", CORRELATIONS, rows)
    save(figure, folder / "reprocs-correlation.png")

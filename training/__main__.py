"""Draw the examples, train the network on them, and write its weights."""

import time
from multiprocessing import Pool
from pathlib import Path

import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from training.examples import PLANES, draw_example
from training.fields import SIDE

WEIGHTS = Path(__file__).parents[1] / "reprocs_video" / "engine" / "stages" / "network.onnx"
REPORT_STEPS = 1000


def use_one_thread() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)


def draw_examples(seed: int, count: int, jobs: int) -> np.ndarray:
    examples = np.empty((count, PLANES, SIDE, SIDE), np.uint8)
    with Pool(jobs, use_one_thread) as pool:
        for index, example in enumerate(
            pool.imap(draw_example, [(seed, i) for i in range(count)], 50)
        ):
            examples[index] = example
    return examples


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=0)
@click.option("--examples", "count", default=30_000, help="Each takes 150 kB of memory.")
@click.option("--steps", default=16_000)
@click.option("--jobs", default=2, help="Processes that draw. Fitting uses one core.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=WEIGHTS)
def main(seed: int, count: int, steps: int, jobs: int, out: Path) -> None:
    """Make the network's weights from a seed."""
    began = time.monotonic()
    examples = draw_examples(seed, count, jobs)

    import torch  # only after the workers were forked

    from training.fitting import export, fit
    from training.unet import UNet

    use_one_thread()
    torch.manual_seed(seed)
    network, losses = UNet(), []
    for step, loss in enumerate(fit(network, examples, steps, np.random.default_rng(seed)), 1):
        losses.append(loss)
        if step % REPORT_STEPS == 0:
            minutes = (time.monotonic() - began) / 60
            click.echo(
                f"step {step}: loss {np.mean(losses[-REPORT_STEPS:]):.3f}, {minutes:.0f} min"
            )
    export(network, out)


if __name__ == "__main__":
    main()

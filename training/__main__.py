"""Draw the examples, train the network on them, and write its weights."""

import hashlib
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


def code_digest() -> str:
    """Of the code that draws and fits, by which the commit that made some weights can be found."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=0)
@click.option("--examples", "count", default=32_000, help="Each takes 230 kB of memory.")
@click.option("--steps", default=40_000)
@click.option("--rate", default=6e-3, help="The peak learning rate. With --start, 2e-3 or less.")
@click.option("--jobs", default=2, help="Processes that draw. Fitting uses one core.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=WEIGHTS)
@click.option("--start", type=click.Path(exists=True, path_type=Path), help="Weights to refine.")
def main(
    seed: int, count: int, steps: int, rate: float, jobs: int, out: Path, start: Path | None
) -> None:
    """Make the network's weights from a seed."""
    began = time.monotonic()
    recipe = {"seed": seed, "examples": count, "steps": steps, "rate": rate, "code": code_digest()}
    examples = draw_examples(seed, count, jobs)

    import torch  # only after the workers were forked

    from training.fitting import export, fit, load
    from training.unet import UNet

    use_one_thread()
    torch.manual_seed(seed)
    network, losses = UNet(), []
    if start:
        recipe["start"] = load(network, start)
    random = np.random.default_rng(seed)
    for step, loss in enumerate(fit(network, examples, steps, rate, random), 1):
        losses.append(loss)
        if step % REPORT_STEPS == 0 or step == steps:
            minutes = (time.monotonic() - began) / 60
            recent = np.mean(losses[-REPORT_STEPS:], 0).round(3)
            click.echo(f"step {step}: losses {recent}, {minutes:.0f} min")
            export(network, out, recipe | {"done": step})  # so a run that is stopped leaves weights


if __name__ == "__main__":
    main()

"""Fits the network to drawn examples, and writes it as ONNX."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import avg_pool2d, interpolate, max_pool2d
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from reprocs_video.engine.stages.features import FEATURES, features
from training.examples import BACKGROUND, NOISE, PICTURE, PREVIOUS, TRUTH, VARIANCES
from training.fields import SIDE, Random
from training.unet import UNet

BATCHES = ((16, 96), (16, 96), (16, 96), (24, 64))
"""Examples and their side, in turn. The engine also shows the network small boxes."""
LEARNING_RATE = 6e-3
SIDE_WEIGHT = 0.25  # of ghosts and of shadows in the loss, beside subjects


def fit(network: UNet, examples: np.ndarray, steps: int, random: Random) -> Iterator[float]:
    """Train `network` in place, and yield each step's loss."""
    network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.08)
    has_fast_halves = torch.cpu.get_capabilities().get("avx512_bf16", False)
    for step in range(steps):
        inputs, truth = _batch(examples, *BATCHES[step % len(BATCHES)], random)
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_halves):
            logits = network(inputs).float()
        loss = _loss(logits[:, 0], truth[:, 0], _emphasis(truth[:, 0]))
        loss += SIDE_WEIGHT * sum(_loss(logits[:, k], truth[:, k]) for k in (1, 2))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        yield loss.item()


def export(network: UNet, path: Path) -> None:
    sides = {2: "height", 3: "width"}
    torch.onnx.export(
        network.eval(), (torch.zeros(1, FEATURES, 64, 64),), path, dynamo=False, opset_version=13,
        input_names=["features"], output_names=["logits"],
        dynamic_axes={"features": sides, "logits": sides},
    )  # fmt: skip


def _loss(
    logits: torch.Tensor, truth: torch.Tensor, weights: torch.Tensor | None = None
) -> torch.Tensor:
    """Cross-entropy, and each example's Dice loss, so that a small subject counts as much."""
    found = logits.sigmoid()
    dice = (2 * (found * truth).sum((1, 2)) + 12) / ((found + truth).sum((1, 2)) + 12)
    return cross_entropy(logits, truth, weights) + 0.5 * (1 - dice.mean())


def _emphasis(truth: torch.Tensor) -> torch.Tensor:
    """Weigh the cells in and around tiny subjects more, or missing them would cost nothing."""
    near = max_pool2d(truth[:, None], 4)
    crowding = avg_pool2d(avg_pool2d(truth[:, None], 4), 3, 1, 1)
    return 1 + interpolate(near * 0.4 / (crowding + 0.03), scale_factor=4)[:, 0]


def _batch(
    examples: np.ndarray, count: int, side: int, random: Random
) -> tuple[torch.Tensor, torch.Tensor]:
    inputs, truths = np.empty((count, FEATURES, side, side), np.float32), []
    for slot, index in enumerate(random.integers(len(examples), size=count)):
        top, left = random.integers(SIDE - side + 1, size=2)
        crop = examples[index, :, top : top + side, left : left + side]
        crop = np.ascontiguousarray(crop[..., :: random.choice([1, -1])])
        inputs[slot] = features(
            crop[PICTURE], crop[BACKGROUND], crop[PREVIOUS], VARIANCES.take(crop[NOISE])
        )
        truths.append(crop[TRUTH])
    truth = (torch.from_numpy(np.array(truths)) / 255 * 3 - 0.9).clamp(0, 1)  # with steeper edges
    return torch.from_numpy(inputs).contiguous(memory_format=torch.channels_last), truth

"""Fits the network to drawn examples, and writes it as ONNX."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from torch.nn.functional import avg_pool2d, interpolate, max_pool2d
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from reprocs_video.engine.stages.features import FEATURES
from training.examples import BOXES, TRUTH, features_of
from training.fields import SIDE, Random
from training.unet import UNet

BATCHES = ((12, 112), (16, 96), (16, 80), (28, 48))
"""Examples and their side, in turn. The engine also shows the network small boxes."""
MOMENTUM, KERNEL_DECAY = 0.95, 0.05
WARM_UP, COOL_DOWN = 0.02, 0.7  # shares of the steps over which the rate rises, and falls
SIDE_WEIGHT = 0.25  # of ghosts and of shadows in the loss, beside subjects
BOX_WEIGHT = 0.6
SHADE_EMPHASIS = 0.3  # added to the weight of a shaded cell, where a false subject is likeliest


def fit(
    network: UNet, examples: np.ndarray, steps: int, rate: float, random: Random
) -> Iterator[list[float]]:
    """Train `network` in place. Yield each step's loss on subjects, on the rest and on boxes.

    One that was loaded keeps its normalisation.
    """
    network.to(memory_format=torch.channels_last)
    kernels = [p for p in network.parameters() if p.ndim == 4 and p.shape[-1] == 3]
    momenta = [torch.zeros_like(kernel) for kernel in kernels]
    others = [p for p in network.parameters() if not any(p is kernel for kernel in kernels)]
    adam = torch.optim.AdamW(others, weight_decay=0.01, fused=True)
    has_fast_halves = torch.cpu.get_capabilities().get("avx512_bf16", False)
    for step in range(steps):
        inputs, truth, true_sides = _batch(examples, *BATCHES[step % len(BATCHES)], random)
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_halves):
            logits, sides = network(inputs)
        losses = (
            _loss(logits[:, 0], truth[:, 0], _emphasis(truth[:, 0]) + SHADE_EMPHASIS * truth[:, 2]),
            SIDE_WEIGHT * sum(_loss(logits[:, k], truth[:, k]) for k in (1, 2)),
            BOX_WEIGHT * _box_loss(sides, true_sides),
        )
        network.zero_grad()
        sum(losses).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        pace = min((step + 1) / steps / WARM_UP, 1, (1 - step / steps) / COOL_DOWN)
        adam.param_groups[0]["lr"] = rate * pace
        adam.step()
        for kernel, momentum in zip(kernels, momenta, strict=True):
            _muon_step(kernel, momentum, rate * pace)
        yield [loss.item() for loss in losses]


def export(network: UNet, path: Path, recipe: dict[str, object]) -> None:
    """`recipe` is kept in the file's metadata."""
    axes = {"features": {2: "height", 3: "width"}, "logits": {2: "height", 3: "width"}}
    torch.onnx.export(
        network, (torch.zeros(1, FEATURES, 64, 64),), path, dynamo=False, opset_version=13,
        input_names=["features"], output_names=["logits", "sides"],
        dynamic_axes=axes | {"sides": {2: "half_height", 3: "half_width"}},
    )  # fmt: skip
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"recipe": json.dumps(recipe)})
    onnx.save(model, path)


@torch.no_grad()
def load(network: UNet, path: Path) -> dict[str, object]:
    """Set `network` to exported weights, whose normalisation is folded in. Return the recipe."""
    model, layers = onnx.load(path), []
    for module in network.modules():
        if isinstance(module, torch.nn.Conv2d | torch.nn.BatchNorm2d):
            module.register_forward_hook(lambda layer, *_: layers.append(layer))
    network.eval()(torch.zeros(1, FEATURES, 16, 16))  # which lists them in the file's order
    arrays = {a.name: torch.tensor(onnx.numpy_helper.to_array(a)) for a in model.graph.initializer}
    order = iter(layers)
    for node in (node for node in model.graph.node if node.op_type == "Conv"):
        convolution = next(order)
        convolution.weight.copy_(arrays[node.input[1]])
        (next(order) if convolution.bias is None else convolution).bias.copy_(arrays[node.input[2]])
    for layer in layers:
        layer._forward_hooks.clear()
    return json.loads(model.metadata_props[0].value)


@torch.no_grad()
def _muon_step(kernel: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """Step along the orthogonal matrix that is nearest to the momentum (Jordan and others, 2024).

    `torch.optim.Muon` does this in bfloat16, which takes most processors twenty times as long.
    """
    momentum.lerp_(kernel.grad, 1 - MOMENTUM)
    matrix = kernel.grad.lerp(momentum, MOMENTUM).flatten(1)
    energies, axes = torch.linalg.eigh(matrix @ matrix.T)
    orthogonal = (axes * (energies + 1e-5 * energies.sum() + 1e-20).rsqrt()) @ axes.T @ matrix
    as_large_as_adams = 0.2 * max(matrix.shape) ** 0.5
    kernel *= 1 - rate * KERNEL_DECAY
    kernel -= rate * as_large_as_adams * orthogonal.view(kernel.shape)


def _box_loss(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """1 − IoU on each subject's cells, of which a small subject's weigh more.

    The error of the sides is added, since boxes that don't overlap would teach nothing.
    """
    found, wanted = found.movedim(1, -1), wanted.movedim(1, -1)
    on_subject = wanted[..., 0] + wanted[..., 2] > 0
    found, wanted = found[on_subject], wanted[on_subject]

    def area(sides: torch.Tensor) -> torch.Tensor:
        return (sides[:, :2] + sides[:, 2:]).clamp(min=0).prod(1)

    shared, size = area(torch.minimum(found, wanted)), (area(wanted) + 30).sqrt()
    errors = 1 - shared / (area(found) + area(wanted) - shared + 1e-3)
    errors += 0.3 * (found - wanted).abs().mean(1) / size
    return (errors / size).sum() / ((1 / size).sum() + 1e-3)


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
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The features, the truth and the distances to the boxes' sides, of random crops."""
    inputs, truths, distances = np.empty((count, FEATURES, side, side), np.float32), [], []
    for slot, index in enumerate(random.integers(len(examples), size=count)):
        (top, left), is_mirrored = random.integers(SIDE - side + 1, size=2), random.integers(2)
        crop = examples[index, :, top : top + side, left : left + side]
        crop = np.ascontiguousarray(crop[..., ::-1] if is_mirrored else crop)
        inputs[slot] = features_of(crop)
        truths.append(crop[TRUTH])
        distances.append(_distances(crop[BOXES, ::2, ::2], top, left, is_mirrored))
    truth = (torch.from_numpy(np.array(truths)) / 255 * 3 - 0.9).clamp(0, 1)  # with steeper edges
    given = torch.from_numpy(inputs).contiguous(memory_format=torch.channels_last)
    return given, truth, torch.from_numpy(np.array(distances))


def _distances(boxes: np.ndarray, top: int, left: int, is_mirrored: bool) -> np.ndarray:
    """From the middle of each 2 x 2 cells to the sides of its box, which is cut to the crop."""
    side = 2 * boxes.shape[1]
    x0, y0, x1, y1 = (boxes - np.float32([left, top, left, top])[:, None, None]).clip(0, side)
    if is_mirrored:
        x0, x1 = side - x1, side - x0
    x = np.arange(1, side, 2, dtype=np.float32)
    return np.array([x - x0, x[:, None] - y0, x1 - x, y1 - x[:, None]]) * ((x1 > x0) & (y1 > y0))

"""The network: a U-Net that works at half the size and less, where it is cheap."""

import torch
from torch import nn
from torch.nn.functional import interpolate, pixel_shuffle, relu

from reprocs_video.engine.stages.features import FEATURES


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class UNet(nn.Module):
    """From features to three logits a cell: of a subject, of a ghost and of a shadow.

    Having to name shadows teaches the network to spare them. At half the size, each cell also votes
    for its subject's box, by the distances to its left, top, right and bottom.

    Widths are multiples of 16, which is what vector units work in. Sides must be too.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = _convolution(FEATURES, 32, kernel=2, stride=2)
        self.down = nn.ModuleList(
            [
                nn.Sequential(_convolution(32, 16, kernel=1), _convolution(16, 16)),
                _convolution(16, 32, stride=2),
                nn.Sequential(_convolution(32, 48, stride=2), _convolution(48, 48)),
                nn.Sequential(
                    _convolution(48, 64, stride=2), _convolution(64, 64), _convolution(64, 64)
                ),
            ]
        )
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in ((64, 48), (48, 32), (32, 16)))
        self.up = nn.ModuleList(_convolution(width, width) for width in (48, 32, 16))
        self.context = nn.Conv2d(16, 32, 1)
        self.head = nn.Conv2d(32, 3 * 4, 1)
        self.wide = nn.Sequential(_convolution(48, 48), nn.Conv2d(48, 32, 1))
        self.coarse_sides = nn.Sequential(_convolution(32, 32), nn.Conv2d(32, 4 * 4, 1))
        self.fine_sides = nn.Conv2d(16, 4, 1)

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        fine = coarse = self.stem(features)
        levels = [coarse := down(coarse) for down in self.down]
        rising = []
        for level, narrow, up in zip(levels[-2::-1], self.narrow, self.up, strict=True):
            rising.append(coarse := up(level + interpolate(narrow(coarse), scale_factor=2)))
        logits = pixel_shuffle(self.head(relu(fine + self.context(coarse))), 2)
        sides = self.coarse_sides(rising[1] + interpolate(self.wide(rising[0]), scale_factor=2))
        sides = (pixel_shuffle(sides, 2) + self.fine_sides(coarse)).float()
        # A tail lies outside its box, so a distance can be negative.
        return logits.float(), 4 * (sides + 1) * (1 + (sides + 1).abs())

"""Random changes that leave an image's class as it is, made on the device for a whole batch.

Axes: N images, then 3 colours, H rows and W columns.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

MAX_TILT = math.radians(10)
MAX_ZOOM = 0.2
MAX_SHIFT = 0.1
MAX_LIGHT = 0.15
MAX_TINT = 0.05


def augment(pixels: Tensor, generator: torch.Generator, *, turns: bool) -> Tensor:
    """Tilt, zoom, shift and tint each image of [N, 3, H, W], between 0 and 1.

    Only with `turns` are images mirrored, or turned by more than a tilt.
    """
    # Nine numbers between -1 and 1 for each image: five for its movement, and four for its colour.
    draws = torch.rand(9, len(pixels), generator=generator) * 2 - 1
    draws = draws.to(pixels)
    moved = _move(pixels, draws[:5], turns=turns)
    light_n1 = draws[5, :, None]
    tint_n3 = draws[6:].T
    gain_n3 = 1 + MAX_LIGHT * light_n1 + MAX_TINT * tint_n3
    return torch.clamp(moved * gain_n3[..., None, None], 0, 1)


def _move(pixels: Tensor, draws: Tensor, *, turns: bool) -> Tensor:
    turn_n, mirror_n, zoom_n, across_n, down_n = draws
    angle_n = turn_n * (math.pi if turns else MAX_TILT)
    y_scale_n = 1 - MAX_ZOOM * zoom_n.abs()
    x_scale_n = torch.where(mirror_n < 0, -y_scale_n, y_scale_n) if turns else y_scale_n
    top_n3 = torch.stack([x_scale_n * angle_n.cos(), -y_scale_n * angle_n.sin(), MAX_SHIFT * across_n], dim=1)
    bottom_n3 = torch.stack([x_scale_n * angle_n.sin(), y_scale_n * angle_n.cos(), MAX_SHIFT * down_n], dim=1)
    grid = affine_grid(torch.stack([top_n3, bottom_n3], dim=1), list(pixels.shape), align_corners=False)
    return grid_sample(pixels, grid, padding_mode="reflection", align_corners=False)

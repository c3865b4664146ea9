"""Random changes that leave an image's class as it is, made on the device for a whole batch."""

import math

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

TILT = math.radians(10)
ZOOM, SHIFT, LIGHT, TINT = 0.2, 0.1, 0.15, 0.05


def augmented(pixels: Tensor, generator: torch.Generator, *, turns: bool) -> Tensor:
    """[N, 3, H, W] between 0 and 1. Only with `turns` are images mirrored or turned by more than a tilt."""
    angle, mirror, zoom, across, down, light, *tint = (torch.rand(9, len(pixels), generator=generator) * 2 - 1).to(
        pixels
    )
    angle = angle * (math.pi if turns else TILT)
    scale = 1 - ZOOM * zoom.abs()
    side = torch.where(mirror < 0, -scale, scale) if turns else scale
    rows = (
        side * angle.cos(),
        -scale * angle.sin(),
        SHIFT * across,
        side * angle.sin(),
        scale * angle.cos(),
        SHIFT * down,
    )
    grid = affine_grid(torch.stack(rows, dim=1).view(-1, 2, 3), list(pixels.shape), align_corners=False)
    moved = grid_sample(pixels, grid, padding_mode="reflection", align_corners=False)
    gain_n3 = 1 + LIGHT * light[:, None] + TINT * torch.stack(tint, dim=1)
    return torch.clamp(moved * gain_n3[..., None, None], 0, 1)

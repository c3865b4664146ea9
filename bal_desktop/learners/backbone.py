"""Frozen features of a pretrained model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bal_desktop.learners.device import Device
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.progress import Progress

VERSION = "v2"
"""Part of the feature cache's name. Change it with anything in this file that changes the features."""
# Early blocks keep the colour and texture that the last one abstracts away.
BLOCKS, STAGES = 6, 4
GRID = 16
# Distances from the image's centre, in patches of the grid.
CENTRE_RADIUS, RIM_RADIUS = 5, 6

Layer = tuple[Tensor, Tensor]
"""Its patches [N, P, D], and one vector [N, D] for the whole image."""


class Backbone:
    def __init__(self, pretrained: Pretrained, device: Device) -> None:
        self.recipe, self.side = f"{pretrained.key}-{VERSION}", pretrained.side
        self._pretrained, self._device = pretrained, device
        self._model: Any = None

    def start(self, progress: Progress) -> int:
        if self._model is None:
            self._model = self._pretrained.create(progress).to(self._device.place, self._device.precision)
        return self._device.batch(128 if self._device.is_gpu else 8)

    @torch.inference_mode()
    def encode(self, prepared: Sequence[NDArray[np.uint8]]) -> list[bytes]:
        rows = self.features(torch.from_numpy(np.stack(prepared)).permute(0, 3, 1, 2))
        return [row.tobytes() for row in rows.nan_to_num().clamp(-6e4, 6e4).half().cpu().numpy()]

    def decode(self, rows: Sequence[bytes]) -> Tensor:
        return torch.frombuffer(bytearray().join(rows), dtype=torch.float16).view(len(rows), len(rows[0]) // 2)

    def features(self, pixels: Tensor) -> Tensor:
        """From [N, 3, H, W] between 0 and 255."""
        config, place = self._model.pretrained_cfg, self._device.place
        mean, std = (torch.tensor(config[name], device=place)[:, None, None] for name in ("mean", "std"))
        scaled = ((pixels.to(place) / 255 - mean) / std).to(self._device.precision)
        if not hasattr(self._model, "forward_intermediates"):
            pooled: Tensor = self._model(scaled)
            return pooled.float()
        return _pooled(_layers(self._model, scaled))


def _layers(model: Any, pixels: Tensor) -> list[Layer]:
    from timm.models.vision_transformer import VisionTransformer

    if isinstance(model, VisionTransformer) and model.cls_token is not None:
        depth = len(model.blocks)
        blocks = sorted(range(depth - 1, -1, -max(1, depth // BLOCKS))[:BLOCKS])
        outputs = model.forward_intermediates(
            pixels, indices=blocks, return_prefix_tokens=True, norm=True, output_fmt="NLC", intermediates_only=True
        )
        grid = model.patch_embed.grid_size
        return [(_on_grid(patches.mT.unflatten(2, grid)), tokens[:, 0]) for patches, tokens in outputs]
    maps = model.forward_intermediates(pixels, intermediates_only=True)[-STAGES:]
    return [(_on_grid(map_ndhw), map_ndhw.float().mean((2, 3))) for map_ndhw in maps]


def _on_grid(map_ndhw: Tensor) -> Tensor:
    if map_ndhw.shape[2:] != (GRID, GRID):
        shrinks = map_ndhw.shape[2] > GRID
        map_ndhw = torch.nn.functional.interpolate(map_ndhw.float(), (GRID, GRID), mode="bilinear", antialias=shrinks)
    return map_ndhw.flatten(2).mT


def _pooled(layers: list[Layer]) -> Tensor:
    """From each layer: the whole image, the mean patch of the lesion, and how much the central patches vary."""
    last_npd = layers[-1][0].float()
    steps = torch.arange(GRID, device=last_npd.device) - (GRID - 1) / 2
    radius_p = torch.hypot(steps[:, None], steps[None, :]).flatten()
    # The rim is mostly skin, so patches near the centre that differ from it are mostly lesion.
    skin_nd = last_npd[:, radius_p >= RIM_RADIUS].mean(1, keepdim=True)
    unlike_skin_np = 1 - torch.cosine_similarity(last_npd, skin_nd, dim=-1)
    lesion_np = unlike_skin_np.square() * torch.exp(-((radius_p / RIM_RADIUS) ** 2)) + 1e-12
    lesion_np = lesion_np / lesion_np.sum(1, keepdim=True)
    centre_p = (radius_p < CENTRE_RADIUS) / (radius_p < CENTRE_RADIUS).sum()
    parts = []
    for patches, whole_nd in layers:
        patches_npd = patches.float()
        variance_nd = centre_p @ patches_npd.square() - (centre_p @ patches_npd).square()
        parts += [whole_nd.float(), (lesion_np[:, None] @ patches_npd)[:, 0], variance_nd.clamp_min(1e-12).sqrt()]
    return torch.cat(parts, dim=1)

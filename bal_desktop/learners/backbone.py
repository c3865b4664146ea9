"""The frozen features of a pretrained model.

Axes: N images, P patches of a square grid, D features, H rows, W columns.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bal_desktop.learners.device import Device
from bal_desktop.learners.features import Square, stack_rows
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.progress import Progress

VERSION = "v2"
"""Part of the feature cache's name. Change it with anything in this file that changes the features."""
# Early blocks and stages keep the colour and texture that the last one abstracts away.
TRANSFORMER_BLOCKS = 6
CONVOLUTION_STAGES = 4
GRID = 16
# Distances from the image's centre, in patches of the grid.
CENTRE_RADIUS = 5
RIM_RADIUS = 6
CPU_BATCH = 8
GPU_BATCH = 128
FLOAT16_LIMIT = 6e4


class Layer(NamedTuple):
    """The output of one block or stage."""

    patches_npd: Tensor
    whole_nd: Tensor
    """The class token, or else the mean patch."""


class Backbone:
    """An encoder whose rows are features in float16. The model is loaded only when there is something to encode."""

    def __init__(self, pretrained: Pretrained, device: Device) -> None:
        self.recipe = f"{pretrained.key}-{VERSION}"
        self.side = pretrained.side
        self._pretrained = pretrained
        self._device = device
        self._model: Any = None

    def start(self, progress: Progress) -> int:
        """Load the model, and return how many squares to pass at once."""
        device = self._device
        if self._model is None:
            self._model = self._pretrained.create(progress).to(device.place, device.precision)
        return device.batch(GPU_BATCH if device.is_gpu else CPU_BATCH)

    @torch.inference_mode()
    def encode(self, squares: Sequence[Square]) -> list[bytes]:
        """Return the features of each square."""
        pixels = torch.from_numpy(np.stack(squares)).permute(0, 3, 1, 2)
        features_nd = self.features(pixels).nan_to_num().clamp(-FLOAT16_LIMIT, FLOAT16_LIMIT)
        return [row.tobytes() for row in features_nd.half().cpu().numpy()]

    def decode(self, rows: Sequence[bytes]) -> Tensor:
        """Return the rows as [N, D]."""
        row_bytes = max(map(len, rows), default=0)
        return stack_rows(rows, np.float16, length=row_bytes // np.float16().itemsize)

    def features(self, pixels: Tensor) -> Tensor:
        """Compute the [N, D] features of [N, 3, H, W] pixels between 0 and 255."""
        place = self._device.place
        config = self._model.pretrained_cfg
        mean = torch.tensor(config["mean"], device=place)[:, None, None]
        std = torch.tensor(config["std"], device=place)[:, None, None]
        standardised = ((pixels.to(place) / 255 - mean) / std).to(self._device.precision)
        if hasattr(self._model, "forward_intermediates"):
            return _pool_layers(_layers(self._model, standardised))
        features_nd: Tensor = self._model(standardised)
        return features_nd.float()


def _layers(model: Any, pixels: Tensor) -> list[Layer]:
    from timm.models.vision_transformer import VisionTransformer

    if isinstance(model, VisionTransformer) and model.cls_token is not None:
        return _transformer_layers(model, pixels)
    stages = model.forward_intermediates(pixels, intermediates_only=True)[-CONVOLUTION_STAGES:]
    return [Layer(_on_grid(map_ndhw), map_ndhw.float().mean((2, 3))) for map_ndhw in stages]


def _transformer_layers(model: Any, pixels: Tensor) -> list[Layer]:
    """Return evenly spaced blocks, ending with the last."""
    depth = len(model.blocks)
    stride = max(1, depth // TRANSFORMER_BLOCKS)
    blocks = sorted(range(depth - 1, -1, -stride)[:TRANSFORMER_BLOCKS])
    outputs = model.forward_intermediates(
        pixels, indices=blocks, return_prefix_tokens=True, norm=True, output_fmt="NLC", intermediates_only=True
    )
    layers = []
    for patches_npd, prefix_tokens in outputs:
        map_ndhw = patches_npd.mT.unflatten(2, model.patch_embed.grid_size)
        layers.append(Layer(_on_grid(map_ndhw), prefix_tokens[:, 0]))
    return layers


def _on_grid(map_ndhw: Tensor) -> Tensor:
    """Resize a feature map to the grid, and return it as [N, P, D]."""
    if map_ndhw.shape[2:] != (GRID, GRID):
        shrinks = map_ndhw.shape[2] > GRID
        map_ndhw = torch.nn.functional.interpolate(map_ndhw.float(), (GRID, GRID), mode="bilinear", antialias=shrinks)
    return map_ndhw.flatten(2).mT


def _pool_layers(layers: list[Layer]) -> Tensor:
    """Join three vectors of each layer: the whole image, the lesion's mean patch, and the central patches' spread."""
    last_npd = layers[-1].patches_npd.float()
    offsets = torch.arange(GRID, device=last_npd.device) - (GRID - 1) / 2
    radius_p = torch.hypot(offsets[:, None], offsets[None, :]).flatten()
    lesion_np = _lesion_weights(last_npd, radius_p)
    is_central_p = radius_p < CENTRE_RADIUS
    centre_p = is_central_p / is_central_p.sum()
    parts = []
    for layer in layers:
        patches_npd = layer.patches_npd.float()
        lesion_nd = (lesion_np[:, None] @ patches_npd)[:, 0]
        variance_nd = centre_p @ patches_npd.square() - (centre_p @ patches_npd).square()
        parts += [layer.whole_nd.float(), lesion_nd, variance_nd.clamp_min(1e-12).sqrt()]
    return torch.cat(parts, dim=1)


def _lesion_weights(patches_npd: Tensor, radius_p: Tensor) -> Tensor:
    """Weigh patches by how much they are lesion: the rim is mostly skin, so central ones that differ from it are."""
    skin_n1d = patches_npd[:, radius_p >= RIM_RADIUS].mean(1, keepdim=True)
    unlike_skin_np = 1 - torch.cosine_similarity(patches_npd, skin_n1d, dim=-1)
    nearness_p = torch.exp(-((radius_p / RIM_RADIUS) ** 2))
    weight_np = unlike_skin_np.square() * nearness_p + 1e-12
    return weight_np / weight_np.sum(1, keepdim=True)

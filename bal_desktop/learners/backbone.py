"""Frozen DINOv2 features."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from bal_desktop.learners.device import backbone_precision
from bal_desktop.learners.weights import MODEL

RECIPE = "dinov2-s-224-v2"
"""Names the feature cache. Change it with anything in this file that changes the features."""
SIDE = 224
# Early blocks keep the colour and texture that the last one abstracts away.
BLOCKS = [1, 3, 5, 7, 9, 11]
WIDTH = len(BLOCKS) * 3 * 384
# Distances from the image's centre, in patches, of which there are 16 a side.
CENTRE_RADIUS, RIM_RADIUS = 5, 6


def prepare(image: Image.Image) -> NDArray[np.uint8]:
    return np.asarray(ImageOps.fit(image, (SIDE, SIDE), Image.Resampling.BICUBIC))


class Backbone:
    def __init__(self, weights: Path, device: torch.device) -> None:
        import timm  # Takes seconds, and a study whose features are cached never needs it.

        self._device = device
        self._precision = backbone_precision(device)
        model = timm.create_model(MODEL, pretrained=True, img_size=SIDE, pretrained_cfg_overlay={"file": str(weights)})
        self._model = model.eval().to(device, self._precision)
        self.batch_size = 8 if device.type == "cpu" else 64

    @torch.inference_mode()
    def __call__(self, prepared: Sequence[NDArray[np.uint8]]) -> NDArray[np.float16]:
        from torchvision.transforms.v2.functional import normalize

        pixels = torch.from_numpy(np.stack(prepared)).to(self._device).permute(0, 3, 1, 2) / 255
        pixels = normalize(pixels, self._model.pretrained_cfg["mean"], self._model.pretrained_cfg["std"])
        blocks = self._model.forward_intermediates(
            pixels.to(self._precision),
            indices=BLOCKS,
            return_prefix_tokens=True,
            norm=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        return _pooled(blocks).cpu().numpy().astype(np.float16)


def _pooled(blocks: list[tuple[Tensor, Tensor]]) -> Tensor:
    """From each block: the class token, the mean patch of the lesion, and how much the central patches vary."""
    last_npd = blocks[-1][0].float()
    steps = torch.arange(16, device=last_npd.device) - 7.5
    radius_p = torch.hypot(steps[:, None], steps[None, :]).flatten()
    # The rim is mostly skin, so patches near the centre that differ from it are mostly lesion.
    skin_nd = last_npd[:, radius_p >= RIM_RADIUS].mean(1, keepdim=True)
    unlike_skin_np = 1 - torch.cosine_similarity(last_npd, skin_nd, dim=-1)
    lesion_np = unlike_skin_np.square() * torch.exp(-((radius_p / RIM_RADIUS) ** 2)) + 1e-12
    lesion_np /= lesion_np.sum(1, keepdim=True)
    centre_p = (radius_p < CENTRE_RADIUS) / (radius_p < CENTRE_RADIUS).sum()
    parts = []
    for patches, tokens in blocks:
        patches_npd = patches.float()
        variance_nd = centre_p @ patches_npd.square() - (centre_p @ patches_npd).square()
        parts += [tokens[:, 0].float(), (lesion_np[:, None] @ patches_npd)[:, 0], variance_nd.clamp_min(0).sqrt()]
    return torch.cat(parts, dim=1)

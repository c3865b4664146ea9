"""Frozen DINOv2 features."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps

from bal_desktop.learners.device import backbone_precision
from bal_desktop.learners.weights import MODEL

RECIPE = "dinov2-s-224-v1"
"""Names the feature cache. Change it with anything in this file that changes the features."""
SIDE = 224
WIDTH = 3072
# Middle blocks keep the colour and texture that the last one abstracts away. Lesions sit in the centre.
BLOCKS = [5, 7, 9, 11]
CENTRE = slice(4, 12)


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
            pixels.to(self._precision), indices=BLOCKS, return_prefix_tokens=True, norm=True, intermediates_only=True
        )
        parts = [
            part
            for patches, tokens in blocks
            for part in (tokens[:, 0].float(), patches[:, :, CENTRE, CENTRE].float().mean((2, 3)))
        ]
        return torch.cat(parts, dim=1).cpu().numpy().astype(np.float16)

"""Networks that take pixels: a trunk, then dropout, a dense layer, dropout and the classes.

The names of their layers and buffers are keys in an exported model's files.

Axes: N images, K posterior samples, D features of the trunk, H hidden units, C classes.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bal_desktop.learners.device import Device
from bal_desktop.learners.model import Model

HIDDEN_UNITS = 128
FIRST_DROPOUT = 0.25
SECOND_DROPOUT = 0.5
CNN_SIDE = 28
CPU_CHUNK_PIXELS = 2**19
GPU_CHUNK_PIXELS = 2**22


class Masks(NamedTuple):
    """K dropout masks for the trunk's features, and K for the hidden units."""

    first_kd: Tensor
    second_kh: Tensor


class Network(nn.Module):
    """One network. It takes [N, 3, side, side] pixels between 0 and 1, and standardises them by `mean` and `std`."""

    mean: Tensor
    std: Tensor
    centre_d: Tensor
    scale_d: Tensor

    def __init__(
        self, trunk: nn.Module, width: int, classes: int, *, mean: Sequence[float], std: Sequence[float]
    ) -> None:
        super().__init__()
        self.trunk = trunk
        self.hidden = nn.Linear(width, HIDDEN_UNITS)
        self.out = nn.Linear(HIDDEN_UNITS, classes)
        self.register_buffer("mean", torch.tensor(mean)[:, None, None])
        self.register_buffer("std", torch.tensor(std)[:, None, None])
        self.register_buffer("centre_d", torch.zeros(width))
        self.register_buffer("scale_d", torch.ones(width))

    @torch.no_grad()
    def standardise_on(self, batches: Iterable[Tensor]) -> None:
        """Centre and scale the trunk's features on some images.

        A pretrained trunk gives nearly the same features for all lesions, and dropout would drown the differences.
        """
        features_nd = torch.cat([self.extract_features(pixels) for pixels in batches])
        spread_d = features_nd.std(0, correction=0)
        self.centre_d = features_nd.mean(0)
        self.scale_d = 1 / (spread_d + spread_d.mean() + 1e-2)

    def extract_features(self, pixels: Tensor) -> Tensor:
        """Return the trunk's features, centred and scaled."""
        features_nd: Tensor = self.trunk((pixels - self.mean) / self.std)
        return (features_nd - self.centre_d.to(features_nd)) * self.scale_d.to(features_nd)

    def forward(self, pixels: Tensor, generator: torch.Generator) -> Tensor:
        """Return logits for training, with each image under dropout masks of its own."""
        features_nd = self.extract_features(pixels)
        masks = self.draw_masks(len(pixels), generator)
        hidden_nh = self.hidden(features_nd * masks.first_kd).relu()
        logits_nc: Tensor = self.out(hidden_nh * masks.second_kh)
        return logits_nc

    def draw_masks(self, count: int, generator: torch.Generator) -> Masks:
        """Draw `count` pairs of dropout masks."""

        def draw(width: int, rate: float) -> Tensor:
            # Drawn on the CPU so that a seed means the same on every device.
            kept = torch.rand(count, width, generator=generator) >= rate
            return kept.to(self.mean.device) / (1 - rate)

        return Masks(draw(self.hidden.in_features, FIRST_DROPOUT), draw(HIDDEN_UNITS, SECOND_DROPOUT))

    def masks_of_ones(self) -> Masks:
        """Return the one pair of masks that drops nothing."""
        return Masks(self.mean.new_ones(1, self.hidden.in_features), self.mean.new_ones(1, HIDDEN_UNITS))


def small_cnn(classes: int) -> Network:
    """Build the network of Gal, Islam and Ghahramani (2017), for colour images."""
    trunk = nn.Sequential(
        nn.Conv2d(3, 32, kernel_size=4),
        nn.ReLU(inplace=True),
        nn.Conv2d(32, 32, kernel_size=4),
        nn.MaxPool2d(2),
        nn.ReLU(inplace=True),
        nn.Flatten(),
    )
    pooled_side = (CNN_SIDE - 6) // 2
    return Network(trunk, 32 * pooled_side**2, classes, mean=(0.0, 0.0, 0.0), std=(0.5, 0.5, 0.5))


class Networks(Model):
    """Trained networks as a model. Each member under each pair of masks is one sample, the same for every image."""

    first_kd: Tensor
    second_kh: Tensor

    def __init__(
        self, members: Sequence[Network], masks: Masks, labelled_mix_c: Tensor, *, side: int, device: Device
    ) -> None:
        super().__init__()
        self.members = nn.ModuleList(members).eval().requires_grad_(requires_grad=False)
        self.register_buffer("first_kd", masks.first_kd)
        self.register_buffer("second_kh", masks.second_kh)
        self.register_buffer("labelled_mix_c", labelled_mix_c)
        self._side = side
        self._device = device

    @property
    def chunk(self) -> int:
        """The number of inputs to take at once."""
        pixels = GPU_CHUNK_PIXELS if self._device.is_gpu else CPU_CHUNK_PIXELS
        return self._device.batch(pixels // self._side**2)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits of pixels between 0 and 255, and as their features every member's mean hidden units."""
        scaled = pixels.to(self.labelled_mix_c.device) / 255
        logits = []
        features = []
        for member in self.members:
            assert isinstance(member, Network)
            with self._device.mixed_precision():
                # The trunk has no dropout, so it runs once for all samples.
                trunk_nd = member.extract_features(scaled)
                hidden_nkh = member.hidden(trunk_nd[:, None] * self.first_kd.to(trunk_nd)).relu().float()
            logits.append(member.out(hidden_nkh * self.second_kh))
            features.append(hidden_nkh.mean(1))
        return torch.cat(logits, dim=1), torch.cat(features, dim=1)

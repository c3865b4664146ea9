"""Networks that read pixels: a trunk, then dropout, a dense layer, dropout and the classes."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from bal_desktop.learners.device import Device
from bal_desktop.learners.model import Model

HIDDEN = 128
DROPOUTS = (0.25, 0.5)
CNN_SIDE = 28
CHUNK_PIXELS = 2**19


class Network(nn.Module):
    mean: Tensor
    std: Tensor
    centre_d: Tensor
    scale_d: Tensor

    def __init__(self, trunk: nn.Module, width: int, classes: int, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.trunk, self.hidden, self.out = trunk, nn.Linear(width, HIDDEN), nn.Linear(HIDDEN, classes)
        self.register_buffer("mean", torch.tensor(mean)[:, None, None])
        self.register_buffer("std", torch.tensor(std)[:, None, None])
        self.register_buffer("centre_d", torch.zeros(width))
        self.register_buffer("scale_d", torch.ones(width))

    @torch.no_grad()
    def standardise_on(self, batches: Iterable[Tensor]) -> None:
        """A pretrained trunk gives nearly the same features for all lesions, and dropout would drown the rest."""
        features_nd = torch.cat([self.read(pixels) for pixels in batches])
        spread_d = features_nd.std(0, correction=0)
        self.centre_d, self.scale_d = features_nd.mean(0), 1 / (spread_d + spread_d.mean() + 1e-2)

    def read(self, pixels: Tensor) -> Tensor:
        """From [N, 3, H, W] between 0 and 1."""
        features_nd: Tensor = self.trunk((pixels - self.mean) / self.std)
        return (features_nd - self.centre_d.to(features_nd)) * self.scale_d.to(features_nd)

    def forward(self, pixels: Tensor, generator: torch.Generator) -> Tensor:
        """For training: each image under its own masks."""
        features_nd = self.read(pixels)
        first, second = self.masks(len(pixels), generator)
        logits_nc: Tensor = self.out(self.hidden(features_nd * first).relu() * second)
        return logits_nc

    def masks(self, count: int, generator: torch.Generator) -> list[Tensor]:
        # Drawn on the CPU so that a seed means the same on every device.
        return [
            (torch.rand(count, layer.in_features, generator=generator) >= rate).to(self.mean.device) / (1 - rate)
            for layer, rate in zip((self.hidden, self.out), DROPOUTS, strict=True)
        ]


def small_cnn(classes: int) -> Network:
    """The network of Gal, Islam and Ghahramani (2017), reading colour."""
    layers = nn.Conv2d(3, 32, 4), nn.ReLU(True), nn.Conv2d(32, 32, 4), nn.MaxPool2d(2), nn.ReLU(True), nn.Flatten()
    return Network(nn.Sequential(*layers), 32 * ((CNN_SIDE - 6) // 2) ** 2, classes, [0.0] * 3, [0.5] * 3)


class Networks(Model):
    """Each member under each pair of masks is one sample, the same for every image."""

    first_kd: Tensor
    second_kh: Tensor

    def __init__(
        self, members: Sequence[Network], masks: Sequence[Tensor], labelled_mix_c: Tensor, side: int, device: Device
    ) -> None:
        super().__init__()
        self.members = nn.ModuleList(members).eval().requires_grad_(False)
        self.register_buffer("first_kd", masks[0])
        self.register_buffer("second_kh", masks[1])
        self.register_buffer("labelled_mix_c", labelled_mix_c)
        self._side, self._device = side, device

    @property
    def chunk(self) -> int:
        return self._device.batch(CHUNK_PIXELS * (8 if self._device.is_gpu else 1) // self._side**2)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        scaled = pixels.to(self.labelled_mix_c.device) / 255
        logits, features = zip(*(self._one(member, scaled) for member in self.members), strict=True)
        return torch.cat(logits, dim=1), torch.cat(features, dim=1)

    def _one(self, member: nn.Module, pixels: Tensor) -> tuple[Tensor, Tensor]:
        assert isinstance(member, Network)
        with self._device.mixed_precision():
            read_nd = member.read(pixels)
            # The trunk has no dropout, so it runs once for all samples.
            hidden_nkh = member.hidden(read_nd[:, None] * self.first_kd.to(read_nd)).relu().float()
        return member.out(hidden_nkh * self.second_kh), hidden_nkh.mean(1)

"""Training networks on pixels by gradient descent.

Axes: N images, C classes.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from bal_desktop.learners.augmentation import augment
from bal_desktop.learners.device import Device
from bal_desktop.learners.model import ENSEMBLE_MEMBERS, CancelCheck, TrainingSet
from bal_desktop.learners.networks import Masks, Network, Networks
from bal_desktop.registry import PosteriorKind

SAMPLES = 32
BATCH = 32
MIN_NORM_BATCH = 8
"""In smaller batches than this, batch norms keep the statistics that they came with."""
NORM_RATE_FACTOR = 10
"""A trunk with batch norms bears, and needs, this many times the learning rate."""
WARM_UP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0


class Schedule(NamedTuple):
    """How long and how fast a network is trained."""

    epochs: int
    steps: tuple[int, int]
    """The fewest and the most steps, whatever the epochs come to."""
    trunk_rate: float
    top_rate: float
    weight_decay: float
    pretrained: bool
    """Whether the trunk starts from its own weights. Only then are images augmented."""

    def steps_for(self, images: int) -> int:
        """Return the number of steps for a training set of this size."""
        fewest, most = self.steps
        return min(max(math.ceil(self.epochs * images / BATCH), fewest), most)


class NetworkSpec(NamedTuple):
    """What network to build, and how to train it."""

    build: Callable[[int], Network]
    """Builds a fresh network for that many classes."""
    side: int
    schedule: Schedule
    turns: bool = False
    """Whether an image means the same when turned or mirrored."""


def fit_networks(
    spec: NetworkSpec,
    training: TrainingSet,
    *,
    posterior: PosteriorKind,
    seed: int,
    device: Device,
    check_cancelled: CancelCheck,
) -> Networks:
    """Train one network, or the members of an ensemble, and return them as a model."""
    generator = torch.Generator().manual_seed(seed)
    log_counts_c = (training.counts_c + 1).log().to(device.place)
    run = _TrainingRun(
        spec=spec,
        training=training,
        log_counts_c=log_counts_c,
        generator=generator,
        device=device,
        check_cancelled=check_cancelled,
    )
    count = ENSEMBLE_MEMBERS if posterior == PosteriorKind.ENSEMBLE else 1
    # A round runs in inference mode, whose tensors cannot be differentiated.
    with torch.inference_mode(mode=False), torch.enable_grad():
        members = [run.train_new_network() for _ in range(count)]
    is_sampled = posterior == PosteriorKind.SAMPLED
    masks = members[0].draw_masks(SAMPLES, generator) if is_sampled else members[0].masks_of_ones()
    return Networks(members, masks, log_counts_c, side=spec.side, device=device)


def restore_networks(spec: NetworkSpec, tensors: dict[str, Tensor], device: Device) -> Networks:
    """Rebuild networks from what their `tensors` method returned."""
    labelled_mix_c = tensors["labelled_mix_c"]
    count = sum(1 for name in tensors if re.fullmatch(r"members\.\d+\.out\.bias", name))
    members = [spec.build(len(labelled_mix_c)) for _ in range(count)]
    masks = Masks(tensors["first_kd"], tensors["second_kh"])
    networks = Networks(members, masks, labelled_mix_c, side=spec.side, device=device)
    networks.load_state_dict(tensors)
    return networks.to(device.place)


@dataclass(frozen=True)
class _TrainingRun:
    """What the members of one fit share. No step draws from torch's own random state, which all threads share."""

    spec: NetworkSpec
    training: TrainingSet
    log_counts_c: Tensor
    """Added to the logits in training, so that the weights need not learn which classes are common."""
    generator: torch.Generator
    device: Device
    check_cancelled: CancelCheck

    def train_new_network(self) -> Network:
        network = self._new_network()
        if len(self.training.images_n):
            self._train(network)
        return network

    def _new_network(self) -> Network:
        """Build a network, and draw its untrained layers again from the seed."""
        network = self.spec.build(len(self.log_counts_c))
        untrained = [network.hidden, network.out] if self.spec.schedule.pretrained else network.modules()
        for layer in untrained:
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d) and layer.bias is not None:
                torch.nn.init.xavier_uniform_(layer.weight, generator=self.generator)
                torch.nn.init.zeros_(layer.bias)
        return network.to(memory_format=torch.channels_last).to(self.device.place)

    def _train(self, network: Network) -> None:
        images = len(self.training.images_n)
        steps = self.spec.schedule.steps_for(images)
        optimiser = self._optimiser(network, trains_norms=self._let_norms_train(network))
        # The rate rises over the warm-up, and then falls in a straight line to zero.
        scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / WARM_UP_SHARE, steps - step) / steps
        )
        scaler = torch.amp.GradScaler(enabled=self.device.precision == torch.float16)
        weight_n = self.training.share_n / self.training.share_n.mean()
        targets_nc = (self.training.targets_nc * weight_n[:, None]).to(self.device.place)
        epochs = math.ceil(steps * BATCH / images)
        order = torch.cat([torch.randperm(images, generator=self.generator) for _ in range(epochs)])
        # Where memory is short, a batch is taken in parts whose gradients add up.
        part_size = self.device.batch(BATCH)

        if self.spec.schedule.pretrained:
            network.standardise_on(self._pixels(rows) for rows in order[: 2 * BATCH].split(part_size))
        for batch in order[: steps * BATCH].split(BATCH):
            for rows in batch.split(part_size):
                pixels = self._pixels(rows)
                with self.device.mixed_precision():
                    logits_nc = network(pixels, self.generator)
                log_probs_nc = (logits_nc.float() + self.log_counts_c).log_softmax(1)
                loss = -(targets_nc[rows] * log_probs_nc).sum() / BATCH
                scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
            scaler.step(optimiser)
            scaler.update()
            optimiser.zero_grad()
            scheduler.step()

    def _let_norms_train(self, network: Network) -> bool:
        """Put batch norms in training mode, and return whether any is. Other layers would draw random numbers in it."""
        network.eval()
        if self.device.batch(BATCH) < MIN_NORM_BATCH:
            return False
        norms = [layer for layer in network.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
        for norm in norms:
            norm.train()
        return bool(norms)

    def _optimiser(self, network: Network, *, trains_norms: bool) -> torch.optim.AdamW:
        schedule = self.spec.schedule
        trunk_rate = schedule.trunk_rate * NORM_RATE_FACTOR if trains_norms else schedule.trunk_rate
        trunk = {"params": network.trunk.parameters(), "lr": trunk_rate}
        top = {"params": [*network.hidden.parameters(), *network.out.parameters()], "lr": schedule.top_rate}
        return torch.optim.AdamW([trunk, top], weight_decay=schedule.weight_decay, fused=True)

    def _pixels(self, rows: Tensor) -> Tensor:
        self.check_cancelled()
        pixels = self.training.inputs[self.training.images_n[rows]].to(self.device.place) / 255
        if self.spec.schedule.pretrained:
            return augment(pixels, self.generator, turns=self.spec.turns)
        return pixels

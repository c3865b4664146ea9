"""Training a network on pixels by gradient descent."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from bal_desktop.learners.augmentation import augmented
from bal_desktop.learners.device import Device
from bal_desktop.learners.model import ENSEMBLE_MEMBERS, CancelCheck, TrainingSet
from bal_desktop.learners.networks import Network, Networks
from bal_desktop.registry import PosteriorKind

SAMPLES = 32
BATCH = 32
NORM_BATCH = 8
NORM_SPEED = 10
"""A trunk with batch norms bears, and needs, this many times the rate."""
WARM_UP = 0.1


class Schedule(NamedTuple):
    epochs: int
    steps: tuple[int, int]
    """At least and at most, whatever the epochs come to."""
    trunk_rate: float
    top_rate: float
    weight_decay: float
    pretrained: bool
    """The trunk then starts from its weights, and images are augmented."""


class NetworkSpec(NamedTuple):
    build: Callable[[int], Network]
    """A fresh network for that many classes."""
    side: int
    schedule: Schedule
    turns: bool = False
    """Whether an image means the same when turned or mirrored."""


def fit_networks(
    spec: NetworkSpec,
    training: TrainingSet,
    posterior: PosteriorKind,
    seed: int,
    device: Device,
    check_cancelled: CancelCheck,
) -> Networks:
    generator = torch.Generator().manual_seed(seed)
    log_counts_c = (training.counts_c + 1).log().to(device.place)
    members = []
    # A round runs in inference mode, whose tensors cannot be differentiated.
    with torch.inference_mode(False), torch.enable_grad():
        for _ in range(ENSEMBLE_MEMBERS if posterior == PosteriorKind.ENSEMBLE else 1):
            members.append(_fresh(spec, len(log_counts_c), generator).to(device.place))
            _train(members[-1], spec, training, log_counts_c, generator, device, check_cancelled)
    masks = members[0].masks(SAMPLES, generator)
    if posterior != PosteriorKind.SAMPLED:
        masks = [torch.ones_like(mask[:1]) for mask in masks]
    return Networks(members, masks, log_counts_c, spec.side, device)


def restore_networks(spec: NetworkSpec, tensors: dict[str, Tensor], device: Device) -> Networks:
    """From what `Networks.tensors` gave."""
    members = [
        spec.build(len(tensors["labelled_mix_c"]))
        for name in tensors
        if name.endswith(".out.bias") and name.count(".") == 3
    ]
    networks = Networks(
        members, [tensors["first_kd"], tensors["second_kh"]], tensors["labelled_mix_c"], spec.side, device
    )
    networks.load_state_dict(tensors)
    return networks.to(device.place)


def _fresh(spec: NetworkSpec, classes: int, generator: torch.Generator) -> Network:
    """Untrained layers are drawn again, as torch draws them from a state that all threads share."""
    network = spec.build(classes)
    untrained = [network.hidden, network.out] if spec.schedule.pretrained else network.modules()
    for layer in untrained:
        if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d) and layer.bias is not None:
            torch.nn.init.xavier_uniform_(layer.weight, generator=generator)
            torch.nn.init.zeros_(layer.bias)
    return network.to(memory_format=torch.channels_last)


def _train(
    network: Network,
    spec: NetworkSpec,
    training: TrainingSet,
    log_counts_c: Tensor,
    generator: torch.Generator,
    device: Device,
    check_cancelled: CancelCheck,
) -> None:
    count, schedule = len(training.images_n), spec.schedule
    if count == 0:
        return
    steps = min(max(math.ceil(schedule.epochs * count / BATCH), schedule.steps[0]), schedule.steps[1])
    # Only batch norms are set to train: other layers would draw random numbers from the state that threads share.
    norms = [layer.train() for layer in network.eval().modules() if isinstance(layer, torch.nn.BatchNorm2d)]
    if device.batch(BATCH) < NORM_BATCH:
        network.eval()
    trunk_rate = schedule.trunk_rate * (NORM_SPEED if any(layer.training for layer in norms) else 1)
    top = [*network.hidden.parameters(), *network.out.parameters()]
    optimiser = torch.optim.AdamW(
        [{"params": network.trunk.parameters(), "lr": trunk_rate}, {"params": top, "lr": schedule.top_rate}],
        weight_decay=schedule.weight_decay,
        fused=True,
    )
    rates = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / WARM_UP, steps - step) / steps)
    scaler = torch.amp.GradScaler(enabled=device.precision == torch.float16)
    targets_nc = (training.targets_nc * (training.share_n / training.share_n.mean())[:, None]).to(device.place)
    order = torch.cat([torch.randperm(count, generator=generator) for _ in range(math.ceil(steps * BATCH / count))])

    def pixels_of(rows: Tensor) -> Tensor:
        check_cancelled()
        pixels = training.inputs[training.images_n[rows]].to(device.place) / 255
        return augmented(pixels, generator, turns=spec.turns) if schedule.pretrained else pixels

    if schedule.pretrained:
        network.standardise_on(map(pixels_of, order[: 2 * BATCH].split(device.batch(BATCH))))
    for rows in order[: steps * BATCH].split(BATCH):
        for part in rows.split(device.batch(BATCH)):
            pixels = pixels_of(part)
            with device.mixed_precision():
                logits_nc = network(pixels, generator)
            loss = -(targets_nc[part] * (logits_nc.float() + log_counts_c).log_softmax(1)).sum() / BATCH
            scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        scaler.step(optimiser)
        scaler.update()
        optimiser.zero_grad()
        rates.step()

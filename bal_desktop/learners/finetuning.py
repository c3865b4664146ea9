"""A fine-tuned backbone beside the head. Alone it is no better than the head; together they are."""

from dataclasses import replace

import torch
from torch import Tensor

from bal_desktop.learners.head import SHARPNESS, predict_held_out
from bal_desktop.learners.learner import NetworkLearner
from bal_desktop.learners.model import CancelCheck, Inputs, Model, Training
from bal_desktop.learners.networks import Networks

TRIAL_ONE_IN = 4


class Combined(Model):
    """Reads the head's features followed by the network's logits. The head's samples move halfway to those."""

    def __init__(self, head: Model) -> None:
        super().__init__()
        self.head, self.labelled_mix_c = head, head.labelled_mix_c

    @property
    def chunk(self) -> int:
        return self.head.chunk

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        classes = len(self.labelled_mix_c)
        logits_nkc, features_nd = self.head(inputs[:, :-classes])
        return logits_nkc + (inputs[:, None, -classes:] - logits_nkc.mean(1, keepdim=True)) / 2, features_nd


def mean_logits(networks: Model, pixels: Inputs, images: Tensor, check_cancelled: CancelCheck) -> Tensor:
    return torch.cat([logits_nkc.mean(1) for logits_nkc, _ in networks.logits(pixels, images, check_cancelled)])


def refine(
    learner: NetworkLearner,
    training: Training,
    pixels: Inputs,
    group_n: Tensor,
    seed: int,
    check_cancelled: CancelCheck,
) -> Networks | None:
    """A network for the head's `training`, or None if a trial on held-out training groups shows it to do harm."""
    on_pixels = replace(training, inputs=pixels)
    groups, index_n = group_n.unique(return_inverse=True)
    held_n = torch.randperm(len(groups), generator=torch.Generator().manual_seed(seed))[index_n] % TRIAL_ONE_IN == 0
    _, head_nc = predict_held_out(training, held_n.long().to(training.share_n.device) - 1, 1, check_cancelled)
    trial, head_nc = on_pixels.take(held_n), SHARPNESS * head_nc[held_n]
    network_nc = mean_logits(
        learner.fit(on_pixels.take(~held_n), seed, check_cancelled), pixels, trial.images_n, check_cancelled
    )
    together_nc = (head_nc + network_nc.to(head_nc)) / 2
    if not together_nc.isfinite().all() or _balanced_accuracy(together_nc, trial) < _balanced_accuracy(head_nc, trial):
        return None
    return learner.fit(on_pixels, seed, check_cancelled)


def _balanced_accuracy(logits_nc: Tensor, cases: Training) -> float:
    hits_nc = cases.targets_nc * torch.nn.functional.one_hot(logits_nc.argmax(1), logits_nc.shape[1])
    # The 1 keeps a class of one or two cases from deciding alone.
    return float((cases.share_n @ hits_nc / (cases.counts_c + 1)).mean())

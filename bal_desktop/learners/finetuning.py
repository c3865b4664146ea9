"""A fine-tuned backbone beside the head, for the learner `combined`.

Axes: N images, K posterior samples, C classes, D features.
"""

from dataclasses import replace

import torch
from torch import Tensor

from bal_desktop.evaluation import balanced_accuracy_score
from bal_desktop.learners.head import fit_folds
from bal_desktop.learners.learner import NetworkLearner
from bal_desktop.learners.model import CancelCheck, Inputs, Model, TrainingSet
from bal_desktop.learners.networks import Networks

TRIAL_ONE_IN = 4
"""One training group in this many is held out of the trial."""


class Combined(Model):
    """The head averaged with a network. Its inputs are the head's features followed by the network's logits."""

    def __init__(self, head: Model) -> None:
        super().__init__()
        self.head = head
        self.labelled_mix_c = head.labelled_mix_c

    @property
    def chunk(self) -> int:
        """The number of inputs to take at once."""
        return self.head.chunk

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the head's samples, moved so that their mean is halfway to the network's logits, and its features."""
        classes = len(self.labelled_mix_c)
        head_nkc, features_nd = self.head(inputs[:, :-classes])
        network_n1c = inputs[:, None, -classes:]
        return head_nkc + (network_n1c - head_nkc.mean(1, keepdim=True)) / 2, features_nd


def fine_tune(
    learner: NetworkLearner,
    training: TrainingSet,
    *,
    pixels: Inputs,
    group_n: Tensor,
    seed: int,
    check_cancelled: CancelCheck,
) -> Networks | None:
    """Fine-tune a backbone to stand beside the head, unless a trial on held-out groups shows that it does harm.

    Args:
        learner: Trains the backbone.
        training: The head's training set, whose inputs are features.
        pixels: The pixels of the same pool.
        group_n: The group of each training image.
        seed: The seed of the trial and of the training.
        check_cancelled: Called between steps.

    Returns:
        The network trained on all the images, or None where the head does better alone.
    """
    on_pixels = replace(training, inputs=pixels)
    held_out_n = _draw_trial_groups(group_n, seed)
    trial = training.take(held_out_n)

    fold_n = torch.where(held_out_n, 0, -1).to(training.share_n.device)
    head = fit_folds(training, fold_n, 1, check_cancelled)
    head_nc = head.reported_logits(training.inputs[trial.images_n], fold_n[held_out_n])
    network = learner.fit(on_pixels.take(~held_out_n), seed, check_cancelled)
    network_nc = network.mean_logits(pixels, trial.images_n, check_cancelled).to(head_nc)
    del network  # A large model makes room for the next.

    together_nc = (head_nc + network_nc) / 2
    if not together_nc.isfinite().all() or _trial_score(together_nc, trial) < _trial_score(head_nc, trial):
        return None
    return learner.fit(on_pixels, seed, check_cancelled)


def _draw_trial_groups(group_n: Tensor, seed: int) -> Tensor:
    groups, index_n = group_n.unique(return_inverse=True)
    rank_of_group = torch.randperm(len(groups), generator=torch.Generator().manual_seed(seed))
    return rank_of_group[index_n] % TRIAL_ONE_IN == 0


def _trial_score(logits_nc: Tensor, trial: TrainingSet) -> float:
    truth_n = trial.targets_nc.argmax(1).cpu().numpy()
    predicted_n = logits_nc.argmax(1).cpu().numpy()
    return balanced_accuracy_score(truth_n, predicted_n, trial.share_n.cpu().double().numpy())

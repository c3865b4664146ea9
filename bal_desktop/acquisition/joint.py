"""The joint outcomes of a growing batch: all of them while they are few, and a sample after that.

An outcome is a class for each image of the batch.

Axes: N images, K posterior samples, C classes, M outcomes.
"""

import torch
from torch import Tensor

from bal_desktop.acquisition.scores import entropy, flush_tiny


class JointOutcomes:
    """Holds each outcome as its chance and the posterior over the K samples that it would leave.

    Posteriors are renormalised at every step, so long batches do not underflow.
    """

    def __init__(self, like_kc: Tensor, limit: int, seed: int) -> None:
        """Start with an empty batch, with the shape, type and device of `like_kc`, and hold about `limit` outcomes."""
        samples = len(like_kc)
        self._limit = limit
        self._generator = torch.Generator().manual_seed(seed)
        self._batch: list[Tensor] = []
        self._chance_m = like_kc.new_ones(1)
        self._posterior_mk = like_kc.new_full((1, samples), 1 / samples)
        # Once outcomes are sampled, the posterior sample that each is drawn from.
        self._drawn_from_m: Tensor | None = None

    def __len__(self) -> int:
        return len(self._chance_m)

    def gains(self, probs_nkc: Tensor, entropy_nk: Tensor) -> Tensor:
        """Compute the information that each image would add to the batch: H(y | batch) - E_k H(y | k)."""
        images, samples, classes = probs_nkc.shape
        predicted = probs_nkc.mT.reshape(-1, samples) @ self._posterior_mk.T
        predicted_ncm = predicted.view(images, classes, -1)
        # Both terms average over the same outcomes, so their sampling errors largely cancel.
        given_batch_n = entropy(predicted_ncm, dim=1) @ self._chance_m
        given_sample_n = entropy_nk @ (self._chance_m @ self._posterior_mk)
        return given_batch_n - given_sample_n

    def add(self, probs_kc: Tensor) -> None:
        """Add an image to the batch."""
        self._batch.append(probs_kc)
        if self._drawn_from_m is not None:
            self._draw(probs_kc, self._drawn_from_m)
        elif len(self) * probs_kc.shape[1] <= self._limit:
            self._enumerate(probs_kc)
        else:
            self._start_sampling()

    def _enumerate(self, probs_kc: Tensor) -> None:
        """Split every outcome by the new image's classes."""
        joint_mk = (self._posterior_mk[:, None, :] * probs_kc.T).flatten(0, 1)
        chance_m = self._chance_m.repeat_interleave(probs_kc.shape[1]) * joint_mk.sum(1)
        possible_m = chance_m > 0
        self._chance_m = chance_m[possible_m]
        self._set_posterior(joint_mk[possible_m])

    def _start_sampling(self) -> None:
        """Replace the outcomes by as many draws from each posterior sample as the limit allows."""
        like_kc = self._batch[0]
        samples = len(like_kc)
        outcomes = max(1, self._limit // samples) * samples
        self._drawn_from_m = torch.arange(outcomes, device=like_kc.device) % samples
        self._chance_m = like_kc.new_full((outcomes,), 1 / outcomes)
        self._posterior_mk = like_kc.new_full((outcomes, samples), 1 / samples)
        for probs_kc in self._batch:
            self._draw(probs_kc, self._drawn_from_m)

    def _draw(self, probs_kc: Tensor, drawn_from_m: Tensor) -> None:
        """Extend every outcome by one drawn class of the new image."""
        # Drawn on the CPU so that a seed means the same on every device.
        class_m = torch.multinomial(probs_kc[drawn_from_m].cpu(), 1, generator=self._generator)[:, 0]
        self._set_posterior(self._posterior_mk * probs_kc.T[class_m.to(probs_kc.device)])

    def _set_posterior(self, joint_mk: Tensor) -> None:
        self._posterior_mk = flush_tiny(joint_mk / joint_mk.sum(1, keepdim=True))

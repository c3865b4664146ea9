"""The joint outcomes of a growing batch: all of them while they are few, a sample after that."""

import torch
from torch import Tensor

from bal_desktop.acquisition.scores import entropy, flush_tiny


class JointOutcomes:
    """Each outcome is held as its chance and the posterior over the K samples that it would leave.

    Posteriors are renormalised at every step, so long batches do not underflow.
    """

    def __init__(self, like_kc: Tensor, limit: int, seed: int) -> None:
        self._limit = limit
        self._generator = torch.Generator().manual_seed(seed)
        self._chosen: list[Tensor] = []
        self._source_m: Tensor | None = None
        self._chance_m = like_kc.new_ones(1)
        self._posterior_mk = like_kc.new_full((1, len(like_kc)), 1 / len(like_kc))

    def __len__(self) -> int:
        return len(self._chance_m)

    def gains(self, probs_nkc: Tensor, entropy_nk: Tensor) -> Tensor:
        """The information that each image would add to the batch."""
        images, samples, classes = probs_nkc.shape
        predicted_ncm = (probs_nkc.mT.reshape(-1, samples) @ self._posterior_mk.T).view(images, classes, -1)
        # Both terms average over the same outcomes, so their sampling errors largely cancel.
        return entropy(predicted_ncm, dim=1) @ self._chance_m - entropy_nk @ (self._chance_m @ self._posterior_mk)

    def add(self, probs_kc: Tensor) -> None:
        self._chosen.append(probs_kc)
        if self._source_m is not None:
            self._draw(probs_kc, self._source_m)
        elif len(self) * probs_kc.shape[1] <= self._limit:
            self._enumerate(probs_kc)
        else:
            self._start_sampling()

    def _enumerate(self, probs_kc: Tensor) -> None:
        joint_mk = (self._posterior_mk[:, None, :] * probs_kc.T).flatten(0, 1)
        evidence_m = joint_mk.sum(1)
        chance_m = self._chance_m.repeat_interleave(probs_kc.shape[1]) * evidence_m
        possible = chance_m > 0
        self._chance_m = chance_m[possible]
        self._set_posterior(joint_mk[possible])

    def _start_sampling(self) -> None:
        like_kc = self._chosen[0]
        samples = len(like_kc)
        outcomes = max(1, self._limit // samples) * samples
        self._source_m = torch.arange(outcomes, device=like_kc.device) % samples
        self._chance_m = like_kc.new_full((outcomes,), 1 / outcomes)
        self._posterior_mk = like_kc.new_full((outcomes, samples), 1 / samples)
        for probs_kc in self._chosen:
            self._draw(probs_kc, self._source_m)

    def _draw(self, probs_kc: Tensor, source_m: Tensor) -> None:
        # Drawn on the CPU so that a seed means the same on every device.
        drawn_m = torch.multinomial(probs_kc[source_m].cpu(), 1, generator=self._generator)[:, 0]
        self._set_posterior(self._posterior_mk * probs_kc.T[drawn_m.to(probs_kc.device)])

    def _set_posterior(self, joint_mk: Tensor) -> None:
        self._posterior_mk = flush_tiny(joint_mk / joint_mk.sum(1, keepdim=True))

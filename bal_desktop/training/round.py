"""One round: measure a fitted model, score the pool, and choose."""

import numpy as np
import torch

from bal_desktop.acquisition import Candidates, choose, entropy
from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.history import PREDICTION_TYPE
from bal_desktop.core.snapshot import Round, RoundResult, Snapshot
from bal_desktop.learners.model import CancelCheck, PoolScores, score_pool
from bal_desktop.training.fitting import Fit
from bal_desktop.training.validation import cross_validated, reference_folds, round_accuracy

RESERVES = 300
SLOW_CANDIDATES = 5000
"""A network scores this many of the candidates, drawn afresh each round."""


def run_round(snapshot: Snapshot, fit: Fit, ready: Bools, check_cancelled: CancelCheck) -> RoundResult:
    scored = _to_score(snapshot, fit, ready)
    seen = score_pool(
        fit.model, fit.training.inputs, torch.from_numpy(scored), fit.model.labelled_mix_c, check_cancelled
    )
    unseen_nc = np.full((len(ready), len(snapshot.settings.classes)), np.nan, PREDICTION_TYPE)
    unseen_nc[scored] = seen.scores.mean_nc.cpu().numpy()
    unseen_nc[snapshot.trains] = np.nan
    references = cross_validated(
        snapshot, fit, reference_folds(snapshot.pool), snapshot.pool.reference >= 0, check_cancelled
    )
    unseen_nc[references.images] = references.as_labelled_nc
    accuracy = round_accuracy(snapshot, fit, references, ready, check_cancelled)
    entropy_n, uncertainty_n2 = entropy(seen.scores.mean_nc), np.full((len(ready), 2), np.nan, PREDICTION_TYPE)
    uncertainty_n2[scored] = torch.stack([entropy_n, seen.scores.bald_n], dim=1).cpu().numpy()
    summary = Round(
        answers=snapshot.answers,
        trained_on=len(fit.images),
        accuracy=accuracy.estimate,
        unmeasurable=tuple(snapshot.settings.classes[index] for index in accuracy.unmeasurable),
        on_references=snapshot.pool.measured_on_references,
        label_entropy=snapshot.labels.mean_entropy,
        model_entropy=float(entropy_n.mean()),
    )
    return RoundResult(
        summary, _rank(snapshot, fit, scored, seen, check_cancelled), unseen_nc.tobytes(), uncertainty_n2.tobytes()
    )


def _to_score(snapshot: Snapshot, fit: Fit, ready: Bools) -> Ints:
    if snapshot.settings.learner_kind.quick:
        return np.flatnonzero(ready)
    scored = ready & ~snapshot.candidates
    scored[
        np.random.default_rng(fit.seed).permutation(np.flatnonzero(ready & snapshot.candidates))[:SLOW_CANDIDATES]
    ] = True
    return np.flatnonzero(scored)


def _rank(
    snapshot: Snapshot, fit: Fit, scored: Ints, seen: PoolScores, check_cancelled: CancelCheck
) -> tuple[int, ...]:
    settings, model, place = snapshot.settings, fit.model, seen.features_nd.device
    if settings.strategy == "random":
        return ()
    free, labelled = (
        torch.from_numpy(np.flatnonzero(which[scored])) for which in (snapshot.candidates, snapshot.trains)
    )
    images = torch.from_numpy(scored)[free]
    candidates = Candidates(
        scores=seen.scores.take(free),
        samples=lambda some: model.samples(
            fit.training.inputs, images[some.cpu()], model.labelled_mix_c, check_cancelled
        ),
        features_nd=seen.features_nd[free],
        group_n=torch.from_numpy(snapshot.pool.group)[images].to(place),
        labelled_ld=seen.features_nd[labelled],
        counts_c=fit.training.counts_c.to(place),
    )
    picks = choose(settings.strategy, candidates, settings.batch_size, fit.seed)
    # Reserves are shuffled: the most uncertain images tend to look alike.
    random = torch.Generator().manual_seed(fit.seed)
    reserves = candidates.best(entropy(candidates.scores.mean_nc), RESERVES, random).cpu()
    ranking = dict.fromkeys(picks + reserves[torch.randperm(len(reserves), generator=random)].tolist())
    return tuple(images[list(ranking)].tolist())

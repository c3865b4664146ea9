"""One round: score the pool with a fitted model, measure the model, and rank the images to ask.

Axes: N images of the pool, S scored images, C classes.
"""

import numpy as np
import torch
from torch import Tensor

from bal_desktop.acquisition import Candidates, choose, entropy
from bal_desktop.arrays import Halves, Ints
from bal_desktop.core import splits
from bal_desktop.core.snapshot import Round, RoundResult, Snapshot
from bal_desktop.learners.model import CancelCheck, PoolScores
from bal_desktop.registry import Family, find_strategy
from bal_desktop.training.fitting import Fit
from bal_desktop.training.forecast import forecast
from bal_desktop.training.results import Trained

RESERVES = 300
"""This many uncertain images follow the chosen batch, in case the next round is late."""
NETWORK_CANDIDATES = 5000
"""A network scores this many of the candidates, drawn afresh each round."""


def run_round(snapshot: Snapshot, fit: Fit, check_cancelled: CancelCheck) -> RoundResult:
    """Score, measure and rank with a fitted model. A round never fine-tunes, so for `combined` it is the head's."""
    trained = Trained(snapshot, fit, check_cancelled)
    scored = _images_to_score(snapshot, fit)
    pool_scores = _score(fit, scored, check_cancelled)
    entropy_s = entropy(pool_scores.scores.mean_nc)
    uncertainty_s2 = torch.stack([entropy_s, pool_scores.scores.bald_n], dim=1)
    return RoundResult(
        round=_summarise(trained, float(entropy_s.mean())),
        ranking=_ranking(trained, scored, pool_scores),
        predictions=_predictions(trained, scored, pool_scores.scores.mean_nc),
        uncertainty=_over_pool(snapshot, scored, uncertainty_s2),
    )


def _images_to_score(snapshot: Snapshot, fit: Fit) -> Ints:
    ready = fit.ready
    if snapshot.settings.learner_kind.family == Family.HEAD:
        return np.flatnonzero(ready)
    candidates = np.flatnonzero(ready & snapshot.candidates)
    drawn = np.random.default_rng(fit.seed).permutation(candidates)[:NETWORK_CANDIDATES]
    scored = ready & ~snapshot.candidates
    scored[drawn] = True
    return np.flatnonzero(scored)


def _score(fit: Fit, images: Ints, check_cancelled: CancelCheck) -> PoolScores:
    model = fit.model
    return model.score_pool(fit.training.inputs, torch.from_numpy(images), model.labelled_mix_c, check_cancelled)


def _summarise(trained: Trained, model_entropy: float) -> Round:
    snapshot = trained.snapshot
    return Round(
        answers=snapshot.answers,
        trained_on=len(trained.fit.images),
        measures=trained.measures,
        forecast=forecast(snapshot, trained.fit.training, trained.check_cancelled),
        label_entropy=snapshot.labels.mean_entropy,
        model_entropy=model_entropy,
    )


def _predictions(trained: Trained, scored: Ints, mean_sc: Tensor) -> Halves:
    """Return each image's probabilities by a model that has not seen its label, or NaN where there is none."""
    snapshot = trained.snapshot
    predictions_nc = _over_pool(snapshot, scored, mean_sc)
    predictions_nc[snapshot.trains] = np.nan
    if snapshot.settings.learner_kind.family == Family.HEAD:
        images = trained.fit.images
        references = images[snapshot.pool.reference[images] >= 0]
        predictions_nc[references] = trained.by_measuring_folds.probs_as_labelled(references)
    return predictions_nc


def _over_pool(snapshot: Snapshot, scored: Ints, values: Tensor) -> Halves:
    """Spread the scored images' rows over the pool, with NaN for the other images."""
    rows = np.full((len(snapshot.pool), values.shape[1]), np.nan, np.float16)
    rows[scored] = values.cpu().numpy()
    return rows


def _ranking(trained: Trained, scored: Ints, pool_scores: PoolScores) -> tuple[int, ...]:
    """Rank the images to ask, by a model that has not seen the references that measure the fitted one."""
    snapshot = trained.snapshot
    fit = trained.fit
    check_cancelled = trained.check_cancelled
    if not find_strategy(snapshot.settings.strategy).uses_model:
        return ()
    is_hidden_n = splits.hidden_from_choice(snapshot.pool, snapshot.settings)[fit.images]
    if is_hidden_n.any():
        training = fit.training.take(torch.from_numpy(~is_hidden_n))
        fit = fit._replace(training=training, model=fit.learner.fit(training, fit.seed, check_cancelled))
        pool_scores = _score(fit, scored, check_cancelled)
    return _rank(snapshot, fit, scored=scored, pool_scores=pool_scores, check_cancelled=check_cancelled)


def _rank(
    snapshot: Snapshot, fit: Fit, *, scored: Ints, pool_scores: PoolScores, check_cancelled: CancelCheck
) -> tuple[int, ...]:
    """Return the strategy's batch followed by the reserves, as images of the pool."""
    settings = snapshot.settings
    candidate_rows = torch.from_numpy(np.flatnonzero(snapshot.candidates[scored]))
    labelled_rows = torch.from_numpy(np.flatnonzero(np.isin(scored, fit.images)))
    images = torch.from_numpy(scored)[candidate_rows]
    place = pool_scores.features_nd.device

    def samples(indices: Tensor) -> Tensor:
        wanted = images[indices.cpu()]
        return fit.model.samples(fit.training.inputs, wanted, fit.model.labelled_mix_c, check_cancelled)

    candidates = Candidates(
        scores=pool_scores.scores.take(candidate_rows),
        samples=samples,
        features_nd=pool_scores.features_nd[candidate_rows],
        group_n=torch.from_numpy(snapshot.pool.batch_group)[images].to(place),
        labelled_ld=pool_scores.features_nd[labelled_rows],
        counts_c=fit.training.counts_c.to(place),
    )
    picks = choose(settings.strategy, candidates, settings.batch_size, fit.seed)
    ranking = list(dict.fromkeys(picks + _reserves(candidates, fit.seed)))
    return tuple(images[ranking].tolist())


def _reserves(candidates: Candidates, seed: int) -> list[int]:
    """Return the most uncertain candidates, shuffled because neighbours in that order tend to look alike."""
    generator = torch.Generator().manual_seed(seed)
    reserves = candidates.best(entropy(candidates.scores.mean_nc), RESERVES, generator).cpu()
    return reserves[torch.randperm(len(reserves), generator=generator)].tolist()

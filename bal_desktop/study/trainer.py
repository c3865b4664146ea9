"""The slow half of the loop. It reads snapshots and never touches an open study, so it can run on any thread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from bal_desktop.acquisition import bald, batchbald, entropy
from bal_desktop.errors import InputError
from bal_desktop.evaluation import Accuracy, balanced_accuracy
from bal_desktop.expert.evidence import Bools, Floats, Ints, normalised
from bal_desktop.learners.head import Head, Training, fit_head, predict_held_out
from bal_desktop.progress import Progress, Stage
from bal_desktop.study.history import PREDICTION_TYPE
from bal_desktop.study.pool_features import PoolFeatures
from bal_desktop.study.snapshot import Round, RoundResult, Snapshot

FOLDS = 5
SHORTLIST = 600
JOINT_SAMPLES = 1024
RESERVES = 400
CHUNK_VALUES = 2**21

Checkpoint = Callable[[], None]


class Trainer:
    def __init__(self, cache_folder: Path) -> None:
        self.pool_features = PoolFeatures(cache_folder)

    @torch.inference_mode()
    def run_round(self, snapshot: Snapshot, progress: Progress) -> RoundResult:
        """Retrain, score and choose, among the images that have been read."""
        checkpoint = partial(progress, Stage.TRAINING, 0, 0)
        head, features_nd = self.fit(snapshot, checkpoint)
        ready = self.pool_features.ready(snapshot)
        labelled_nc, bald_n = score(head, features_nd, checkpoint, as_labelled=True)
        unseen_nc = labelled_nc.numpy().copy()
        unseen_nc[snapshot.trains | ~ready] = np.nan
        references, held_out_nc, held_out_class = _cross_validate(snapshot, features_nd, ready, checkpoint)
        unseen_nc[references] = held_out_nc
        if snapshot.pool.measured_on_references:
            accuracy = _accuracy(snapshot, references, held_out_class)
        else:
            checks = np.flatnonzero(snapshot.checks & (snapshot.labels.label >= 0) & ready)
            accuracy = _accuracy(snapshot, checks, head.samples(features_nd[checks]).mean(1).argmax(1).cpu().numpy())
        classes = snapshot.settings.classes
        summary = Round(
            answers=snapshot.answers,
            trained_on=int((snapshot.trains & ready).sum()),
            accuracy=accuracy.estimate,
            unmeasurable=tuple(classes[index] for index in accuracy.unmeasurable),
            on_references=snapshot.pool.measured_on_references,
            label_entropy=snapshot.labels.mean_entropy,
            model_entropy=float(entropy(labelled_nc).numpy()[ready].mean()),
        )
        candidates = np.flatnonzero(snapshot.candidates & ready)
        ranking = (
            () if snapshot.settings.strategy == "random" else _rank(snapshot, head, features_nd, candidates, bald_n)
        )
        return RoundResult(summary, ranking, unseen_nc.astype(PREDICTION_TYPE).tobytes())

    @torch.inference_mode()
    def fit(self, snapshot: Snapshot, checkpoint: Checkpoint) -> tuple[Head, Tensor]:
        """The head, and the pool's features that it reads."""
        ready = self.pool_features.ready(snapshot)
        if not ready.any():
            raise InputError(f"None of the study's images can be read. Check the folder {snapshot.image_folder}.")
        features_nd = self.pool_features.projected(snapshot, checkpoint)
        training = _training(snapshot, features_nd, np.flatnonzero(snapshot.trains & ready))
        return fit_head(training, _seed(snapshot), checkpoint), features_nd


def score(
    head: Head, features_nd: Tensor, checkpoint: Checkpoint, *, as_labelled: bool = False
) -> tuple[Tensor, Tensor]:
    """Mean probabilities [N, C] and BALD [N] on the CPU, without ever holding all the samples."""
    means, scores = [], []
    for chunk in features_nd.split(max(1, CHUNK_VALUES // head.weights_dkc[0].numel())):
        checkpoint()
        samples_nkc = head.samples(chunk, as_labelled=as_labelled)
        means.append(samples_nkc.mean(1))
        scores.append(bald(samples_nkc))
    return torch.cat(means).cpu(), torch.cat(scores).cpu()


def _seed(snapshot: Snapshot) -> int:
    return int(np.random.SeedSequence([snapshot.settings.seed, snapshot.answers]).generate_state(1)[0])


def _training(snapshot: Snapshot, features_nd: Tensor, images: Ints) -> Training:
    lesion = snapshot.pool.lesion[images]
    target_nc = snapshot.labels.target[images] + 1e-9
    targets_nc, share_n = normalised(target_nc), target_nc.sum(1) / np.bincount(lesion)[lesion]
    return Training(features_nd[images], _beside(features_nd, targets_nc), _beside(features_nd, share_n))


def _beside(features_nd: Tensor, values: np.ndarray) -> Tensor:
    return torch.from_numpy(values.astype(np.float32)).to(features_nd.device)


def _cross_validate(
    snapshot: Snapshot, features_nd: Tensor, ready: Bools, checkpoint: Checkpoint
) -> tuple[Ints, Floats, Ints]:
    """The references, each with its probabilities and class by a fit that left out its group."""
    images = np.flatnonzero(snapshot.trains & ready)
    is_case = snapshot.pool.reference[images] >= 0
    if not is_case.any():
        return images[:0], np.empty((0, len(snapshot.settings.classes))), images[:0]
    fold_n = torch.from_numpy(_folds(snapshot)[images]).to(features_nd.device)
    probs_nc, class_n = predict_held_out(_training(snapshot, features_nd, images), fold_n, FOLDS, checkpoint)
    return images[is_case], probs_nc.cpu().numpy()[is_case], class_n.cpu().numpy()[is_case]


def _accuracy(snapshot: Snapshot, cases: Ints, predicted: Ints) -> Accuracy:
    truth, group = snapshot.labels.label[cases], snapshot.pool.group[cases]
    return balanced_accuracy(truth, predicted, group, len(snapshot.settings.classes))


def _folds(snapshot: Snapshot) -> Ints:
    """Each image's fold, -1 outside the references' groups. Groups are dealt out class by class."""
    pool = snapshot.pool
    references = np.flatnonzero(pool.reference >= 0)
    references = references[np.lexsort((pool.draw[references], pool.reference[references]))]
    groups = list(dict.fromkeys(pool.group[references].tolist()))
    fold_of_group = np.full(len(pool), -1)
    fold_of_group[groups] = np.arange(len(groups)) % FOLDS
    return fold_of_group[pool.group]


def _rank(snapshot: Snapshot, head: Head, features_nd: Tensor, candidates: Ints, bald_n: Tensor) -> tuple[int, ...]:
    group = snapshot.pool.group
    by_score = candidates[np.argsort(-bald_n.numpy()[candidates], kind="stable")]
    shortlist = by_score[np.sort(np.unique(group[by_score], return_index=True)[1])][:SHORTLIST]
    samples_nkc = head.samples(features_nd[shortlist], as_labelled=True)
    picks = batchbald(samples_nkc, snapshot.settings.batch_size, JOINT_SAMPLES, _seed(snapshot))
    # Reserves are shuffled: the best by BALD alone tend to look alike.
    reserves = np.random.default_rng(_seed(snapshot)).permutation(np.delete(shortlist, picks)[:RESERVES])
    return (*shortlist[picks].tolist(), *reserves.tolist())

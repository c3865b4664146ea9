"""A simulated expert at work in a real study."""

import csv
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.expert.evidence import Floats
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.simulation.experts import EXPERTS, SITTING, Reply, SimulatedExpert
from bal_desktop.simulation.outcome import Outcome, judge
from bal_desktop.study import Study
from bal_desktop.study.classes import spellings
from bal_desktop.study.creation import absolute, list_images
from bal_desktop.tables import read_classes, read_labels


@dataclass(frozen=True)
class Experiment:
    images: Path
    truth: Path
    answers: int
    test_images: Path | None = None
    test_truth: Path | None = None
    groups: Path | None = None
    reference: Path | None = None
    strategy: str = "batchbald"
    expert: str = "perfect"
    policy: str = "default"
    takes_breaks: bool = True
    seed: int = 0
    cache: Path | None = None


@dataclass
class Record:
    """What happened, secrets included."""

    replies: list[Reply] = field(default_factory=list)
    sittings: list[int] = field(default_factory=list)
    advised_at: list[int] = field(default_factory=list)
    """The first answer of a sitting after which a break was advised."""


def simulate(experiment: Experiment, progress: Progress = silent) -> Outcome:
    if experiment.expert not in EXPERTS:
        raise InputError(f"There is no simulated expert “{experiment.expert}”. Choose from: {', '.join(EXPERTS)}.")
    if experiment.answers < 1:
        raise InputError("Ask for at least one answer.")
    paths = list_images(absolute(experiment.images), progress)
    classes = read_classes(absolute(experiment.truth), paths)
    truth = read_labels(absolute(experiment.truth), paths, spellings(classes))
    test_truth = {}
    if experiment.test_images and experiment.test_truth:
        test_paths = list_images(absolute(experiment.test_images), progress)
        test_truth = read_labels(absolute(experiment.test_truth), test_paths, spellings(classes))
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache = Path(scratch), experiment.cache or Path(scratch, "cache")
        options = {name: getattr(experiment, name) for name in ("groups", "reference", "strategy", "policy", "seed")}
        with Study.create(folder / "study", experiment.images, classes, cache=cache, checks=False, **options) as study:
            temperament = EXPERTS[experiment.expert]
            looks = _looks(study, truth, progress) if temperament.errs_on_hard_images else None
            expert = SimulatedExpert(temperament, truth, classes, experiment.seed, looks)
            record = _work(study, expert, experiment, progress)
            predicted = {}
            if experiment.test_images and test_truth:
                predicted = _predictions(study, experiment.test_images, folder / "predictions.csv", progress)
            tired = [reply.tired for reply in record.replies]
            return judge(
                study.background.snapshot(),
                truth,
                expert.perceived,
                tired,
                record.sittings,
                record.advised_at,
                test_truth,
                predicted,
            )


def _work(study: Study, expert: SimulatedExpert, experiment: Experiment, progress: Progress) -> Record:
    record, sitting, advised, root = Record(), 0, False, absolute(experiment.images)
    study.begin_sitting("Simulated expert")
    for count in range(experiment.answers):
        if count % study.settings.batch_size == 0:
            study.retrain(progress if count == 0 else silent)
        if (question := study.next_question()) is None:
            break
        image = question.path.relative_to(root).as_posix()
        if image not in expert.perceived:
            raise InputError(f"{experiment.truth.name} has no class for {image}. It must cover every image.")
        reply = expert.reply(image)
        study.answer(question, reply.answer, reply.seconds)
        record.replies.append(reply)
        record.sittings.append(sitting)
        if not advised and study.break_advised:
            advised = True
            record.advised_at.append(count)
        if expert.position >= SITTING or (advised and experiment.takes_breaks):
            expert.rest()
            study.begin_sitting()
            sitting, advised = sitting + 1, False
        progress(Stage.SIMULATING, count + 1, experiment.answers)
    return record


def _predictions(study: Study, images: Path, file: Path, progress: Progress) -> dict[str, str]:
    study.predict(images, file, progress=progress)
    with file.open(newline="", encoding="utf-8-sig") as rows:
        return {row["image"].removeprefix("'"): row["label"].removeprefix("'") for row in csv.DictReader(rows)}


def _looks(study: Study, truth: Mapping[str, str], progress: Progress) -> dict[str, Floats]:
    """How each image looks to a head that was cross-validated on the whole truth, apart from the study's own."""
    import torch

    from bal_desktop.learners.head import Training, predict_held_out
    from bal_desktop.study.pool_features import PoolFeatures

    snapshot = study.background.snapshot()
    features = PoolFeatures(snapshot.cache_folder)
    features.read(snapshot, progress)
    known = [image for image, path in enumerate(snapshot.pool.paths) if path in truth]
    features_nd = features.projected(snapshot, lambda: None)[known].cpu()
    targets = torch.eye(len(study.classes))[[study.classes.index(truth[snapshot.pool.paths[image]]) for image in known]]
    folds = torch.from_numpy(snapshot.pool.group[known] % 3)
    probs, _ = predict_held_out(Training(features_nd, targets, torch.ones(len(known))), folds, 3)
    looks = {snapshot.pool.paths[image]: row for image, row in zip(known, probs.double().numpy(), strict=True)}
    average = probs.double().mean(0).numpy()
    return {image: looks.get(image, average) for image in truth}

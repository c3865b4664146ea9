"""One experiment: a simulated expert answers the questions of a real study."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bal_desktop.atomic import write_whole
from bal_desktop.core.scanning import Folder, identify_folder
from bal_desktop.core.settings import validate_method
from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.registry import DEFAULT_BACKBONE
from bal_desktop.simulation.data import Dataset, load_dataset
from bal_desktop.simulation.difficulty import image_difficulty
from bal_desktop.simulation.driver import LoopDriver
from bal_desktop.simulation.experts import EXPERTS, SITTING_ANSWERS, Reply, SimulatedExpert
from bal_desktop.simulation.outcome import Outcome, Point, Record, judge, measure_point
from bal_desktop.simulation.votes import read_votes
from bal_desktop.study import POLICIES, Study, is_study
from bal_desktop.tables import ImageFiles, TableReport, read_tables, reports_of, tables_for, write_csv

STUDY_FOLDER = "study"
CURVE_FILE = "curve.json"
_METHOD_SETTINGS = ("strategy", "learner", "backbone", "device", "batch_size", "policy", "seed")


@dataclass(frozen=True)
class Experiment:
    """The options of one run, named as in `bal-desktop simulate`. A bad one raises `InputError`."""

    images: Path
    truth: PathLike
    answers: int
    """How many answers the run takes, controls and repeats included."""
    test_images: Path | None = None
    test_truth: PathLike | None = None
    groups: PathLike | None = None
    reference: PathLike | None = None
    start: int = 0
    """How many random images of each class are known beforehand."""
    strategy: str = "default"
    learner: str = "default"
    backbone: str = DEFAULT_BACKBONE
    device: str = "auto"
    batch_size: int = 20
    every: int | None = None
    """The answers between two measurements on the test set. None means a batch."""
    expert: str = "perfect"
    votes: PathLike | None = None
    """A table that counts real readers' answers for each image and class, for the expert "votes"."""
    policy: str = "default"
    takes_breaks: bool = True
    seed: int = 0
    cache: Path | None = None

    def __post_init__(self) -> None:
        # Refused now, not after hours of other runs.
        if self.expert not in EXPERTS:
            raise InputError(f"There is no simulated expert “{self.expert}”. Choose from: {', '.join(EXPERTS)}.")
        if EXPERTS[self.expert].follows_votes != (self.votes is not None):
            raise InputError("Give --expert votes and --votes TABLE together.")
        validate_method({name: getattr(self, name) for name in _METHOD_SETTINGS})
        if self.answers < 1 or self.start < 0 or (self.every is not None and self.every < 1):
            raise InputError("--answers and --every must be 1 or more, and --start 0 or more.")
        if self.start and self.reference:
            raise InputError("Give either --start or --reference: both say what is known beforehand.")


def simulate(experiment: Experiment, progress: Progress = silent, folder: Path | None = None) -> Outcome:
    """Run an experiment, and return how it went.

    With `folder`, the study is kept there, and a run that was cut short ends with the same result as if it had not
    been. Under a policy without repeats it goes on from its last answer. Under any other it starts again.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        cache = absolute(experiment.cache or Path(scratch, "cache"))
        pool = load_dataset(experiment.images, experiment.truth, cache, progress)
        test_set = _load_test_set(experiment, pool, cache, progress)
        if POLICIES[experiment.policy].repeat_share > 0:
            # Repeats and break advice follow the loop's recent assessments, which reopening a study would change.
            _remove_earlier_try(folder)
        with _open_or_create_study(experiment, pool, folder, cache, progress) as study:
            run = _Run(experiment, study, pool, test_set, curve_file=folder / CURVE_FILE, progress=progress)
            return run.finish()


def account_of_tables(experiment: Experiment) -> list[TableReport]:
    """Read an experiment's tables, and return what becomes of their rows. IDX files have none to leave out."""
    if absolute(experiment.images).is_file():
        return []
    pool = load_dataset(experiment.images, experiment.truth, cache=Path())
    reports = list(pool.reports)
    if experiment.test_images and experiment.test_truth and absolute(experiment.test_images).is_dir():
        reports += load_dataset(experiment.test_images, experiment.test_truth, Path(), classes=pool.classes).reports
    tables = tables_for(groups=experiment.groups, reference=experiment.reference, labels=None)
    return reports + reports_of(read_tables(tables, ImageFiles(pool.folder, pool.truth), pool.classes))


class _TestSet(NamedTuple):
    images: Folder
    truth: dict[str, str]


def _load_test_set(experiment: Experiment, pool: Dataset, cache: Path, progress: Progress) -> _TestSet | None:
    if not (experiment.test_images and experiment.test_truth):
        return None
    dataset = load_dataset(experiment.test_images, experiment.test_truth, cache, progress, classes=pool.classes)
    return _TestSet(identify_folder(dataset.folder, progress), dataset.truth)


def _remove_earlier_try(folder: Path) -> None:
    (folder / CURVE_FILE).unlink(missing_ok=True)
    if (folder / STUDY_FOLDER).exists():
        shutil.rmtree(folder / STUDY_FOLDER)


def _open_or_create_study(
    experiment: Experiment, pool: Dataset, folder: Path, cache: Path, progress: Progress
) -> Study:
    path = folder / STUDY_FOLDER
    if is_study(path):
        return Study.open(path, progress=progress)
    reference = experiment.reference
    if experiment.start:
        reference = folder / "start.csv"
        rows = _draw_references(pool, experiment.start, experiment.seed)
        write_csv(reference, ["image", "label"], rows, overwrite=True)
    return Study.create(
        path,
        pool.folder,
        pool.classes,
        reference=reference,
        groups=experiment.groups,
        seed=experiment.seed,
        strategy=experiment.strategy,
        learner=experiment.learner,
        backbone=experiment.backbone,
        device=experiment.device,
        batch_size=experiment.batch_size,
        cache=cache,
        expert="Simulated expert",
        policy=experiment.policy,
        checks=False,
        progress=progress,
    )


def _draw_references(pool: Dataset, per_class: int, seed: int) -> list[tuple[str, str]]:
    """Return random images of each class, as rows of a path and its class."""
    shuffled = np.random.default_rng([seed, 2]).permutation(sorted(pool.truth)).tolist()
    rows = []
    for name in pool.classes:
        images = [image for image in shuffled if pool.truth[image] == name]
        rows += [(image, name) for image in images[:per_class]]
    return rows


class _Run:
    """An experiment under way in an open study, which may already hold some of its answers."""

    def __init__(
        self,
        experiment: Experiment,
        study: Study,
        pool: Dataset,
        test_set: _TestSet | None,
        *,
        curve_file: Path,
        progress: Progress,
    ) -> None:
        self._experiment = experiment
        self._study = study
        self._pool = pool
        self._test_set = test_set
        self._curve_file = curve_file
        self._progress = progress
        self._record = Record()
        self._expert = self._make_expert()
        self._resume()

    def finish(self) -> Outcome:
        """Answer until the experiment has its answers or nothing is left to ask, and judge the result."""
        study = self._study
        wanted = self._experiment.answers
        measure_every = self._experiment.every or self._experiment.batch_size
        driver = LoopDriver(study, self._progress)
        while True:
            question = driver.next_question()
            self._note_break_advice()
            if question is None or study.answers >= wanted:
                break
            if study.answers % measure_every == 0:
                self._measure()
            if study.answers == 0 or self._wants_rest():
                study.begin_sitting()
            reply = self._reply(question.path.relative_to(self._pool.folder).as_posix())
            study.answer(question, reply.answer, reply.seconds)
            self._progress(Stage.SIMULATING, study.answers, wanted)
        self._measure()
        test_hashes = self._test_set.images.hashes.values() if self._test_set else ()
        return judge(study.snapshot(), self._pool.truth, self._expert, self._record, test_hashes=test_hashes)

    def _make_expert(self) -> SimulatedExpert:
        truth = self._pool.truth
        snapshot = self._study.snapshot()
        uncovered = [path for path in snapshot.pool.paths if path not in truth]
        if uncovered:
            table = Path(self._experiment.truth).name
            raise InputError(f"{table} has no class for {uncovered[0]}. It must cover every image.")
        experiment = self._experiment
        classes = self._pool.classes
        temperament = EXPERTS[experiment.expert]
        model_probs = image_difficulty(snapshot, truth, self._progress) if temperament.errs_on_hard_images else None
        votes = (
            read_votes(experiment.votes, ImageFiles(self._pool.folder, truth), classes) if experiment.votes else None
        )
        return SimulatedExpert(temperament, truth, classes, experiment.seed, model_probs=model_probs, votes=votes)

    def _resume(self) -> None:
        """Bring the record and the expert to where an earlier try stopped, if there was one."""
        if self._curve_file.exists():
            self._record.curve = [Point(*point) for point in json.loads(self._curve_file.read_bytes())]
        # The expert's secrets follow from the seed and the questions, so asking those again restores them.
        snapshot = self._study.snapshot()
        for image in snapshot.history.image[snapshot.history.answered]:
            self._reply(snapshot.pool.paths[image])

    def _reply(self, image: str) -> Reply:
        """Have the expert answer, after a rest if they want one, and record their state."""
        sitting = self._record.sittings[-1] if self._record.sittings else 0
        if self._wants_rest():
            self._expert.rest()
            sitting += 1
        reply = self._expert.reply(image)
        self._record.sittings.append(sitting)
        self._record.tired.append(reply.tired)
        return reply

    def _wants_rest(self) -> bool:
        if self._expert.position >= SITTING_ANSWERS:
            return True
        return self._experiment.takes_breaks and self._was_advised_in_this_sitting()

    def _was_advised_in_this_sitting(self) -> bool:
        answers = len(self._record.tired)
        first_of_sitting = answers - self._expert.position
        return any(first_of_sitting <= index < answers for index in self._record.advised_at)

    def _note_break_advice(self) -> None:
        """Record the last answer if it brought the sitting's first advice."""
        study = self._study
        if study.answers and not self._was_advised_in_this_sitting() and study.break_advised:
            self._record.advised_at.append(study.answers - 1)

    def _measure(self) -> None:
        """Add the model of the answers so far to the curve, unless it is there already."""
        study = self._study
        curve = self._record.curve
        is_measured = bool(curve) and curve[-1].answers == study.answers
        if self._test_set is None or is_measured or not study.can_predict:
            return
        # Only the first measurement is slow, as it extracts the test images' features.
        progress = silent if curve else self._progress
        predictions = study.probabilities(self._test_set.images, progress)
        curve.append(measure_point(self._test_set.truth, predictions, answers=study.answers))
        write_whole(self._curve_file, json.dumps(curve).encode())

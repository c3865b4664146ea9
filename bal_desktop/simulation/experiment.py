"""A simulated expert at work in a real study."""

import json
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bal_desktop.atomic import write_whole
from bal_desktop.core.scanning import Folder, identify_folder
from bal_desktop.core.settings import validate_method
from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.registry import DEFAULT_BACKBONE
from bal_desktop.simulation.data import Labelled, labelled
from bal_desktop.simulation.difficulty import image_difficulty
from bal_desktop.simulation.experts import EXPERTS, SITTING, SimulatedExpert
from bal_desktop.simulation.outcome import Outcome, Point, Record, judge, point_on
from bal_desktop.store.database import is_study
from bal_desktop.study import DeferredRunner, Listener, Question, Study
from bal_desktop.tables import write_csv

SETTINGS = ("strategy", "learner", "backbone", "device", "batch_size", "policy", "seed")


@dataclass(frozen=True)
class Experiment:
    images: Path
    truth: PathLike
    answers: int
    test_images: Path | None = None
    test_truth: PathLike | None = None
    groups: PathLike | None = None
    reference: PathLike | None = None
    start: int = 0
    """Random images of each class that are known beforehand."""
    strategy: str = "default"
    learner: str = "default"
    backbone: str = DEFAULT_BACKBONE
    device: str = "auto"
    batch_size: int = 20
    every: int | None = None
    """Answers between two measurements on the test set; without it, a batch."""
    expert: str = "perfect"
    policy: str = "default"
    takes_breaks: bool = True
    seed: int = 0
    cache: Path | None = None
    plot_rounds: bool = False

    def __post_init__(self) -> None:
        if self.expert not in EXPERTS:
            raise InputError(f"There is no simulated expert “{self.expert}”. Choose from: {', '.join(EXPERTS)}.")
        # Refused now, not after hours of other runs.
        validate_method({name: getattr(self, name) for name in SETTINGS})
        if self.answers < 1 or self.start < 0 or (self.every is not None and self.every < 1):
            raise InputError("--answers and --every must be 1 or more, and --start 0 or more.")
        if self.start and self.reference:
            raise InputError("Give either --start or --reference: both say what is known beforehand.")


def simulate(experiment: Experiment, progress: Progress = silent, folder: Path | None = None) -> Outcome:
    """With `folder`, the study is kept there, and a run that was cut short goes on from its last answer."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache = folder or Path(scratch), absolute(experiment.cache or Path(scratch, "cache"))
        pool, test = labelled(experiment.images, experiment.truth, None, cache, progress), None
        if experiment.test_images and experiment.test_truth:
            test = labelled(experiment.test_images, experiment.test_truth, pool.classes, cache, progress)
        with _study(experiment, pool, folder, cache, progress) as study:
            return _Run(experiment, study, pool, test, folder / "record.json", progress).finish()


def _study(experiment: Experiment, pool: Labelled, folder: Path, cache: Path, progress: Progress) -> Study:
    if is_study(folder / "study"):
        return Study.open(folder / "study", progress=progress)
    options: dict[str, Any] = {name: getattr(experiment, name) for name in (*SETTINGS, "groups", "reference")} | {
        "cache": cache,
        "checks": False,
    }
    if experiment.start:
        shuffled = np.random.default_rng([experiment.seed, 2]).permutation(sorted(pool.truth)).tolist()
        by_class = ([(image, name) for image in shuffled if pool.truth[image] == name] for name in pool.classes)
        options["reference"] = folder / "start.csv"
        write_csv(
            folder / "start.csv", ["image", "label"], [row for rows in by_class for row in rows[: experiment.start]]
        )
    return Study.create(
        folder / "study", pool.folder, pool.classes, expert="Simulated expert", progress=progress, **options
    )


class _Reporter(Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def progressed(self, stage: Stage, done: int, total: int) -> None:
        if stage != Stage.TRAINING:
            self._progress(stage, done, total)


class _Run:
    def __init__(
        self,
        experiment: Experiment,
        study: Study,
        pool: Labelled,
        test: Labelled | None,
        file: Path,
        progress: Progress,
    ) -> None:
        self._experiment, self._study, self._pool, self._file, self._progress = experiment, study, pool, file, progress
        snapshot = study.snapshot()
        if missing := [path for path in snapshot.pool.paths if path not in pool.truth]:
            raise InputError(f"{Path(experiment.truth).name} has no class for {missing[0]}. It must cover every image.")
        self._test: tuple[Folder, dict[str, str]] | None = None
        if test:
            self._test = identify_folder(test.folder, progress), test.truth
        temperament = EXPERTS[experiment.expert]
        looks = image_difficulty(snapshot, pool.truth, progress) if temperament.errs_on_hard_images else None
        self._expert = SimulatedExpert(temperament, pool.truth, pool.classes, experiment.seed, looks)
        saved = json.loads(file.read_bytes()) if file.exists() else {"advised_at": [], "curve": []}
        self._record = Record([], [], saved["advised_at"], [Point(*point) for point in saved["curve"]])
        # The expert's secrets follow from the seed and the questions, so asking those again restores them.
        history = snapshot.history.take(snapshot.history.answered)
        for image in history.image:
            self._reply(snapshot.pool.paths[image])

    def finish(self) -> Outcome:
        experiment, study, record = self._experiment, self._study, self._record
        runner = DeferredRunner()
        study.loop.start(runner, _Reporter(self._progress), plot_rounds=experiment.plot_rounds)
        # As in the window, the slow work happens while the expert looks at the next image.
        question = self._next_question(runner)
        for count in range(study.answers, experiment.answers):
            if count % (experiment.every or experiment.batch_size) == 0:
                self._measure()
            if count == 0 or self._rests():
                study.begin_sitting()
            if question is None:
                break
            study.answer(question, *self._reply(question.path.relative_to(self._pool.folder).as_posix()))
            question = self._next_question(runner)
            if not self._was_advised() and study.break_advised:
                record.advised_at.append(count)
                self._save()
            self._progress(Stage.SIMULATING, count + 1, experiment.answers)
        self._measure()
        snapshot = study.snapshot()
        shared = set(self._test[0].hashes.values() if self._test else ()) & set(snapshot.pool.hashes)
        return replace(
            judge(snapshot, self._pool.truth, self._expert.perceived, record), test_images_in_pool=len(shared)
        )

    def _next_question(self, runner: DeferredRunner) -> Question | None:
        self._study.next_question()
        runner.run_pending()
        # That work may have found more to ask, or a file gone.
        return self._study.next_question()

    def _reply(self, image: str) -> tuple[str, float]:
        record, rests = self._record, self._rests()
        if rests:
            self._expert.rest()
        record.sittings.append(record.sittings[-1] + rests if record.sittings else 0)
        reply = self._expert.reply(image)
        record.tired.append(reply.tired)
        return reply.answer, reply.seconds

    def _rests(self) -> bool:
        return self._expert.position >= SITTING or (self._was_advised() and self._experiment.takes_breaks)

    def _was_advised(self) -> bool:
        """In this sitting."""
        answers = len(self._record.tired)
        return any(answers - self._expert.position <= count < answers for count in self._record.advised_at)

    def _measure(self) -> None:
        study, curve = self._study, self._record.curve
        if self._test and study.can_predict and not (curve and curve[-1].answers == study.answers):
            found = study.probabilities(self._test[0], silent if curve else self._progress)
            curve.append(point_on(self._test[1], found.paths, found.probs_nc, study.classes, study.answers))
            self._save()

    def _save(self) -> None:
        public = {name: value for name, value in asdict(self._record).items() if name in ("advised_at", "curve")}
        write_whole(self._file, json.dumps(public).encode())

"""The public door. Each method hands its work to the module that owns it."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from bal_desktop.errors import ImagesMissingError, InputError
from bal_desktop.expert.advice import Condition
from bal_desktop.images import ScanStep
from bal_desktop.progress import Progress, silent
from bal_desktop.store.database import Database, require_study
from bal_desktop.store.lock import lock_study
from bal_desktop.store.log import Answer, Kind
from bal_desktop.study import exports, review, scanning, sittings
from bal_desktop.study.asking import Asking, Question
from bal_desktop.study.classes import checked_answer
from bal_desktop.study.creation import PathLike, absolute, list_images, prepare_study
from bal_desktop.study.feedback import Feedback, feedback_so_far, give_feedback, has_references
from bal_desktop.study.review import Case
from bal_desktop.study.settings import Settings
from bal_desktop.study.snapshot import Round, RoundResult, Snapshot
from bal_desktop.study.state import State
from bal_desktop.study.summary import Summary, summarise
from bal_desktop.study.watching import Watch

if TYPE_CHECKING:
    from bal_desktop.study.predictions import Predicted
    from bal_desktop.study.trainer import Trainer


Result = TypeVar("Result")


class Study:
    """One labelling job. Use it from one thread at a time, and close it to let others write."""

    def __init__(self, state: State, resources: ExitStack, read_only: bool) -> None:
        self._state = state
        self._resources = resources
        self._refusal = "The study was opened read-only." if read_only else ""
        self._watch = Watch(state)
        self._asking = Asking(state, self._watch)
        self._trainer: Trainer | None = None
        self.when_files_go(self._refresh)

    @classmethod
    def create(
        cls, path: PathLike, images: PathLike, classes: Sequence[str], *, progress: Progress = silent, **options: Any
    ) -> Self:
        """Options: `reference` and `groups` (tables), `seed`, `strategy`, `cache` and `turn_repeats`."""
        return cls.open(prepare_study(path, images, classes, progress=progress, **options), progress=progress)

    @classmethod
    def open(cls, path: PathLike, *, read_only: bool = False, rescan: bool = True, progress: Progress = silent) -> Self:
        """A read-only study sees the answers so far, and works while another program is writing."""
        folder = absolute(path)
        require_study(folder)
        with ExitStack() as resources:
            if not read_only:
                resources.callback(lock_study(folder).release)
            state = State(folder, resources.enter_context(closing(Database.open(folder, detached=read_only))))
            if rescan:
                # The answers can be read and exported without the images.
                with suppress(ImagesMissingError):
                    scanning.rescan(state, progress)
            return cls(state, resources.pop_all(), read_only)

    def close(self) -> None:
        self._resources.close()
        self._refusal = "The study is closed."
        self._trainer = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def path(self) -> Path:
        return self._state.folder

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def classes(self) -> tuple[str, ...]:
        return self.settings.classes

    # Asking

    def begin_sitting(self, expert: str | None = None, *, only_disputed: bool | None = None) -> None:
        """The expert is rested. Without a name, it is whoever answered last."""
        self._check_writable()
        before = self.expert, self.only_disputed
        first = not self._state.log.sitting
        sittings.begin_sitting(self._state.log, expert, only_disputed)
        if (self.expert != before[0] and not first) or self.only_disputed != before[1]:
            self._watch.forget()
            self._asking.drop_plans(keep_shown=False)

    @property
    def expert(self) -> str:
        return self._state.log.expert or sittings.DEFAULT_EXPERT

    @property
    def experts(self) -> list[str]:
        return list(self._state.log.experts)

    @property
    def only_disputed(self) -> bool:
        return self._state.log.only_disputed

    @property
    def break_advised(self) -> bool:
        return self.break_advice() is not None

    def break_advice(self) -> Condition | None:
        """The grounds for a break, if one is advised."""
        return None if sittings.has_rested(self._state.log) else self._watch.advice()

    def dismiss_break_advice(self) -> None:
        self._watch.dismiss()

    def next_question(self) -> Question | None:
        """The same question until it is answered. Never waits for a round; None only when nothing is left to ask."""
        self._check_writable()
        question = self._asking.next()
        if question is None or not any(map(self.answer_to, self.batch_of(question))):
            give_feedback(self._state)
        return question

    def upcoming(self, count: int) -> list[Question]:
        """The next questions as things stand, so that their images can be loaded ahead."""
        self._check_writable()
        return self._asking.upcoming(count)

    def batch_of(self, question: Question) -> list[Question]:
        return self._asking.batch(question.batch)

    # Answering

    def answer(self, question: Question, answer: str, seconds: float | None = None) -> None:
        """A class, "other", "unsure" or "unusable". On disk when this returns. It replaces any earlier answer."""
        record, value = self._asking.record(question), checked_answer(self.classes, answer)
        if not self._asking.is_own(record):
            raise InputError("Another reader answered that question. Ask for the next one.")
        if seconds is not None and not (math.isfinite(seconds) and seconds >= 0):
            raise InputError(f"seconds must be 0 or more, not {seconds}.")
        self._rest_if_paused(seconds)
        self._record(Kind.ANSWER, record.id, value, None if seconds is None else float(seconds))
        self._asking.answer_changed(record.id)

    def undo(self) -> Question | None:
        """Withdraw the last answer and return its question, if there is one."""
        return self._step(Kind.UNDO, self._state.log.undoable)

    def redo(self) -> Question | None:
        return self._step(Kind.REDO, self._state.log.redoable)

    @property
    def can_undo(self) -> bool:
        return bool(self._state.log.undoable)

    @property
    def can_redo(self) -> bool:
        return bool(self._state.log.redoable)

    def flag(self, question: Question, flagged: bool = True) -> None:
        self._record(Kind.FLAG, self._asking.record(question).id, "1" if flagged else "")

    def note(self, question: Question, text: str) -> None:
        self._record(Kind.NOTE, self._asking.record(question).id, text.strip())

    def answer_to(self, question: Question) -> str | None:
        answer = self._state.log.standing.get(question.id)
        return answer.value if answer else None

    def is_flagged(self, question: Question) -> bool:
        return question.id in self._state.log.flagged

    def note_on(self, question: Question) -> str:
        return self._state.log.notes.get(question.id, "")

    # Reviewing

    def disputed(self) -> list[Case]:
        return review.disputed(self._state)

    def decide(self, case: Case, answer: str) -> None:
        """Settle an image openly, knowing the answers about it. A later decision replaces this one."""
        self._rest_if_paused(None)
        self._revise(lambda state: review.decide(state, case, answer))

    def discard(self, *, batch: int | None = None, sitting: int | None = None) -> None:
        """Set its answers aside. They stay in the log, and their images can be asked again."""
        self._revise(lambda state: review.discard(state, batch, sitting))

    def restore(self, *, batch: int | None = None, sitting: int | None = None) -> None:
        self._revise(lambda state: review.restore(state, batch, sitting))

    def references(self) -> list[Case]:
        return review.references(self._state)

    def add_references(self, table: PathLike) -> int:
        """Add or correct confirmed diagnoses, and return how many images the table covers."""
        return self._revise(lambda state: review.add_references(state, absolute(table)))

    def retire_control(self, case: Case, retired: bool = True) -> None:
        """It is no longer asked and no longer counts towards proficiency. It stays a reference."""
        self._revise(lambda state: review.retire(state, case, retired))

    # Learning

    def retrain(self, progress: Progress = silent) -> Round:
        """One round, blocking. First computes any missing features."""
        self._check_writable()
        stale = self._asking.replaceable(keep_batch=False)
        snapshot = self._state.snapshot(without=[record.id for record in stale])
        self._own_trainer().pool_features.read(snapshot, progress)
        result = self._own_trainer().run_round(snapshot, progress)
        self.apply_round(result, keep_batch=False)
        return result.round

    def snapshot(self) -> Snapshot:
        """What a `Trainer` on another thread needs for a round."""
        return self._state.snapshot(without=[record.id for record in self._asking.replaceable(keep_batch=True)])

    def apply_round(self, result: RoundResult, *, keep_batch: bool = True) -> None:
        """With `keep_batch`, the batch on screen stays: if only its new images changed, the rest would be controls."""
        self._check_writable()
        self._state.rounds.add(result.round._asdict(), result.ranking, result.predictions)
        self._asking.choose_again(self._asking.replaceable(keep_batch=keep_batch))

    def assess_in_background(self) -> None:
        """Promise to call `apply_assessment` every few answers, so that no question waits for the expert model."""
        self._watch.in_background = True

    def apply_assessment(self, snapshot: Snapshot) -> None:
        """Take a snapshot whose `labels` another thread has computed."""
        self._watch.adopt(snapshot)

    # The image folder

    def scan_job(self) -> scanning.ScanJob:
        """A rescan to run on another thread. Give each of its steps to `apply_scan`."""
        return scanning.ScanJob.of(self._state)

    def apply_scan(self, step: ScanStep) -> None:
        self._state.catalogue.update(step.found, step.gone)

    def when_files_go(self, search: Callable[[], None]) -> None:
        """What to do when a question's file has vanished. By default, rescan there and then."""
        self._state.on_files_gone = search

    def relocate(self, images: PathLike) -> None:
        """Say where the image folder is now."""
        self._check_writable()
        list_images(absolute(images), silent)
        self._state.relocate(absolute(images))

    # Results

    @property
    def answers(self) -> int:
        return self._state.log.count

    @property
    def has_references(self) -> bool:
        return has_references(self._state)

    def rounds(self) -> list[Round]:
        """By rising count of answers. A round gives way to a later one with as many answers, or fewer after an undo."""
        kept: list[dict[str, Any]] = []
        for saved in self._state.rounds.summaries:
            while kept and kept[-1]["answers"] >= saved["answers"]:
                kept.pop()
            kept.append(saved)
        return [Round.from_saved(saved) for saved in kept]

    def feedback(self) -> list[Feedback]:
        return feedback_so_far(self._state, self.expert)

    def summary(self) -> Summary:
        return summarise(self._state)

    def export_labels(self, file: PathLike, *, overwrite: bool = False) -> None:
        self._refresh()
        exports.export_labels(self._state, absolute(file), overwrite)

    def export_answers(self, file: PathLike, *, overwrite: bool = False) -> None:
        self._refresh()
        exports.export_answers(self._state, absolute(file), overwrite)

    def export_scores(self, file: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> "Predicted":
        from bal_desktop.study.predictions import score_pool

        self._refresh()
        hashes = {path: record.sha256 for path, record in self._state.catalogue.files.items() if record.sha256}
        return score_pool(self._own_trainer(), self._state.snapshot(), hashes, absolute(file), progress, overwrite)

    def predict(
        self, folder: PathLike, out: PathLike, *, overwrite: bool = False, progress: Progress = silent
    ) -> "Predicted":
        from bal_desktop.study.predictions import predict_folder

        snapshot = self._state.snapshot()
        return predict_folder(self._own_trainer(), snapshot, absolute(folder), absolute(out), progress, overwrite)

    def _refresh(self) -> None:
        with suppress(ImagesMissingError):
            scanning.rescan(self._state)

    def _own_trainer(self) -> "Trainer":
        from bal_desktop.study.trainer import Trainer  # Loads torch, which takes seconds.

        self._trainer = self._trainer or Trainer(self.settings.cache_folder(self.path))
        return self._trainer

    def _rest_if_paused(self, seconds: float | None) -> None:
        if sittings.has_rested(self._state.log, seconds):
            self.begin_sitting()

    def _revise(self, change: Callable[[State], Result]) -> Result:
        self._check_writable()
        result = change(self._state)
        self._watch.forget()
        self._asking.drop_plans(keep_shown=True)
        return result

    def _step(self, kind: Kind, answers: list[Answer]) -> Question | None:
        if not answers:
            return None
        key = answers[-1].question
        self._record(kind, key)
        self._asking.answer_changed(key)
        return self._asking.public(self._state.batches.questions[key])

    def _record(self, kind: Kind, question: int | None = None, value: str = "", seconds: float | None = None) -> None:
        self._check_writable()
        self._state.log.record(kind, question, value, seconds)

    def _check_writable(self) -> None:
        if self._refusal:
            raise InputError(f"{self._refusal} Open it again to change it.")

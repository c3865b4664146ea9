"""The public door. Each method hands its work to the module that owns it."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import partialmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from bal_desktop import exports
from bal_desktop.core import scanning, sittings
from bal_desktop.core.classes import checked_answer
from bal_desktop.core.clinical_metadata import ClinicalMetadata
from bal_desktop.core.settings import Settings
from bal_desktop.core.snapshot import Round, curve_of
from bal_desktop.core.state import State
from bal_desktop.errors import InputError, StudyDamagedError
from bal_desktop.expert.advice import Condition
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.reports.expert import ExpertReport, report_on
from bal_desktop.reports.inspection import Inspection
from bal_desktop.reports.inspection.image_details import uncertainty_history
from bal_desktop.reports.stopping import Outlook, outlook
from bal_desktop.reports.summary import Summary, summarise
from bal_desktop.scheduling.feedback import Feedback, feedback_so_far, give_feedback
from bal_desktop.scheduling.monitor import Watch
from bal_desktop.scheduling.queue import Question, QuestionQueue
from bal_desktop.store.access import share
from bal_desktop.store.database import Database, require_study
from bal_desktop.store.lock import lock_study
from bal_desktop.store.log import Answer, Change, Kind
from bal_desktop.store.recovery import Restored, restore
from bal_desktop.study.background import Background
from bal_desktop.study.changing import checked_changes
from bal_desktop.study.creation import prepare_study
from bal_desktop.study.editing import Editing
from bal_desktop.study.review import Review
from bal_desktop.tables.writing import check_target

if TYPE_CHECKING:
    from bal_desktop.training.predict import Predicted, Predictions
    from bal_desktop.training.results import Results
    from bal_desktop.training.trainer import Trainer


class Study:
    """One labelling job. Use it from one thread at a time, and close it to let others write."""

    def __init__(self, state: State, resources: ExitStack, read_only: bool) -> None:
        self._state = state
        self._resources = resources
        self._watch = Watch(state)
        self._asking = QuestionQueue(state, self._watch)
        self._trainer: Trainer | None = None
        self.review = Review(state, self._follow_review, lambda: self._asking.drop_plans(keep_batch=True))
        self.edit = Editing(state, self._follow_review)
        self.background = Background(state, self._asking, self._watch)
        state.refusal = "The study was opened read-only." if read_only else ""
        state.request_scan = lambda: scanning.rescan(state)

    @classmethod
    def create(
        cls, path: PathLike, images: PathLike, classes: Sequence[str], *, progress: Progress = silent, **options: Any
    ) -> Self:
        """Options: `reference` and `groups` (tables), `seed`, `cache`, `expert`, and those of `change`."""
        return cls.open(prepare_study(path, images, classes, progress=progress, **options), progress=progress)

    @classmethod
    def open(
        cls,
        path: PathLike,
        *,
        read_only: bool = False,
        rescan: bool = True,
        take_over: bool = False,
        progress: Progress = silent,
    ) -> Self:
        """A read-only study sees the answers so far, and works while another program is writing."""
        folder = absolute(path)
        require_study(folder)
        with ExitStack() as resources:
            if not read_only:
                resources.enter_context(lock_study(folder, take_over=take_over))
            state = State(folder, resources.enter_context(closing(Database.open(folder, detached=read_only))))
            if rescan:
                scanning.rescan(state, progress)
            return cls(state, resources.pop_all(), read_only)

    @staticmethod
    def restore(path: PathLike, *, take_over: bool = False) -> Restored:
        """Put the newest sound backup in place of a damaged database, which is kept."""
        require_study(folder := absolute(path))
        with lock_study(folder, take_over=take_over):
            with suppress(StudyDamagedError), Study.open(folder, read_only=True, rescan=False):
                raise InputError("The study is not damaged, so nothing was restored.")
            return restore(folder)

    def share(self, group: str | None = None) -> None:
        """With a group of logins, or with everybody who can log in."""
        share(self.path, group)

    def close(self) -> None:
        self._resources.close()
        self._state.refusal = "The study is closed."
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

    def change(self, **settings: Any) -> None:
        """Any of `CHANGEABLE`. Each change is logged."""
        self._state.check_writable()
        self._state.change_settings(checked_changes(self._state, settings))
        self._follow_review()

    @property
    def changes(self) -> list[Change]:
        return list(self._state.log.changes)

    # Asking

    def begin_sitting(self, expert: str | None = None, *, only_disputed: bool | None = None) -> None:
        """The expert is rested. Without a name, it is whoever answered last."""
        self._state.check_writable()
        before = self.expert, self.only_disputed
        first = not self._state.log.sitting
        sittings.begin_sitting(self._state, expert, only_disputed)
        if (self.expert != before[0] and not first) or self.only_disputed != before[1]:
            self._watch.forget()
            self._asking.drop_plans(keep_batch=False)

    @property
    def expert(self) -> str:
        return self._state.log.expert or self.settings.expert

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
        self._state.check_writable()
        question = self._asking.next()
        if question is None or not any(map(self.answer_to, self.batch_of(question))):
            give_feedback(self._state)
        return question

    def upcoming(self, count: int) -> list[Question]:
        """The next questions as things stand, so that their images can be loaded ahead."""
        self._state.check_writable()
        return self._asking.upcoming(count)

    def batch_of(self, question: Question) -> list[Question]:
        return self._asking.batch(question.batch)

    def ask_next(self, images: Sequence[int]) -> int:
        """Put images, numbered as in an inspection, before all other questions. Returns how many were queued."""
        self._state.check_writable()
        return self._asking.put_first(images)

    @property
    def context(self) -> ClinicalMetadata:
        return self._state.context

    def metadata_for(self, question: Question) -> tuple[list[tuple[str, str]], list[Question]]:
        """The columns and the lesion's other views that the study shows with a question."""
        record, settings = self._asking.record(question), self.settings
        details = self.context.details(record.image, settings.shown_columns) if settings.shown_columns else []
        views = self.context.other_views(record.image) if settings.show_views else []
        return details, [self._asking.public(record._replace(image=view)) for view in views]

    # Answering

    def answer(self, question: Question, answer: str, seconds: float | None = None) -> None:
        """A class, "other", "unsure" or "unusable". On disk when this returns. It replaces any earlier answer."""
        record, value = self._asking.record(question), checked_answer(self.classes, answer)
        if seconds is not None and not (math.isfinite(seconds) and seconds >= 0):
            raise InputError(f"seconds must be 0 or more, not {seconds}.")
        self._state.check_writable()
        sittings.rest_if_paused(self._state, seconds)
        self._record(Kind.ANSWER, record.id, value, None if seconds is None else float(seconds))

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

    # Learning

    def retrain(self, progress: Progress = silent) -> Round:
        """One round, blocking. First computes any missing features."""
        self._state.check_writable()
        snapshot = self.background.snapshot(keep_batch=False)
        self.trainer.extract_features(snapshot, progress)
        result = self.trainer.run_round(snapshot, progress)
        self.background.apply_round(result, keep_batch=False)
        return result.round

    def files(self) -> list[str]:
        """The paths that a table can name."""
        return list(self._state.catalogue.hash_by_path())

    def relocate(self, images: PathLike) -> None:
        """Say where the image folder is now."""
        self._state.check_writable()
        scanning.list_images(absolute(images), silent)
        self._state.relocate(absolute(images))

    # Results

    @property
    def answers(self) -> int:
        return self._state.log.count

    @property
    def has_references(self) -> bool:
        return self._state.pool.has_references

    @property
    def can_predict(self) -> bool:
        return self._state.snapshot().can_predict

    def rounds(self) -> list[Round]:
        return curve_of(self._state.rounds.summaries)

    def outlook(self) -> Outlook:
        """Whether more labelling still helps."""
        return outlook(self.rounds())

    def feedback(self) -> list[Feedback]:
        return feedback_so_far(self._state, self.expert)

    def summary(self) -> Summary:
        return summarise(self._state, self._state.snapshot())

    def expert_report(self, expert: str | None = None) -> ExpertReport:
        if expert and expert not in (self.expert, *self.experts):
            raise InputError(f"Nobody called “{expert}” has signed in to this study.")
        return report_on(self._state, expert or self.expert)

    def inspect(self) -> Inspection:
        """The pool as it is now, to sort and filter. It can go to another thread."""
        return Inspection.of(self._state)

    def uncertainty_history(self, image: int) -> list[tuple[int, float, float]]:
        return uncertainty_history(self._state, image)

    def results(self, progress: Progress = silent) -> "Results":
        return self.trainer.with_model(self._state.snapshot(), progress, lambda trained: trained.results)

    # Taking it away

    def export(self, kind: str, target: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> str:
        """One of `EXPORTS`. It returns anything that the user should know."""
        if kind not in exports.EXPORTS:
            raise InputError(f"There is no export “{kind}”. Choose from: {', '.join(exports.EXPORTS)}.")
        scanning.rescan(self._state, progress)
        return exports.writer(kind)(
            exports.Job(self._state, lambda: self.trainer, absolute(target), overwrite, progress)
        )

    export_labels = partialmethod(export, "labels")
    export_answers = partialmethod(export, "answers")
    export_scores = partialmethod(export, "scores")

    def predict(
        self, folder: PathLike, out: PathLike, *, overwrite: bool = False, progress: Progress = silent
    ) -> "Predicted":
        from bal_desktop.training.predict import columns_for, write_predictions

        check_target(absolute(out), columns_for(self.classes), overwrite)
        return write_predictions(self.probabilities(folder, progress), absolute(out), overwrite)

    def probabilities(self, folder: PathLike | scanning.Folder, progress: Progress = silent) -> "Predictions":
        """What `predict` writes, as arrays."""
        from bal_desktop.training.predict import predict

        images = folder if isinstance(folder, scanning.Folder) else scanning.identify_folder(absolute(folder), progress)
        return self.trainer.with_model(
            self._state.snapshot(),
            progress,
            lambda trained: predict(trained.predictor, trained.decision, images, progress),
        )

    @property
    def trainer(self) -> "Trainer":
        from bal_desktop.training.trainer import Trainer  # Loads torch, which takes seconds.

        self._trainer = self._trainer or Trainer()
        return self._trainer

    @trainer.setter
    def trainer(self, trainer: "Trainer") -> None:
        """A read-only copy can borrow the trainer of the thread that it is on, with its features and its model."""
        self._trainer = trainer

    def _follow_review(self) -> None:
        self._watch.forget()
        self._asking.drop_plans(keep_batch=True)

    def _step(self, kind: Kind, answers: list[Answer]) -> Question | None:
        if not answers:
            return None
        key = answers[-1].question
        self._record(kind, key)
        return self._asking.public(self._state.batches.questions[key])

    def _record(self, kind: Kind, question: int | None = None, value: str = "", seconds: float | None = None) -> None:
        self._state.check_writable()
        self._state.log.record(kind, question, value, seconds)

"""`Study`, the public door. Each method hands its work to the module that owns it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from bal_desktop import exports
from bal_desktop.arrays import Bools, Floats
from bal_desktop.core import answering, blinding, scanning, sittings
from bal_desktop.core.clinical_metadata import ClinicalMetadata
from bal_desktop.core.fields import Field, still_valid
from bal_desktop.core.pool import CONFLICT
from bal_desktop.core.settings import Settings, validate_changes
from bal_desktop.core.snapshot import Round, Snapshot, curve_of
from bal_desktop.core.state import State
from bal_desktop.errors import InputError, StudyDamagedError
from bal_desktop.expert.advice import Condition
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.reports.expert import ExpertReport, report_on
from bal_desktop.reports.external.evaluating import Model, evaluate
from bal_desktop.reports.external.evaluation import Evaluation
from bal_desktop.reports.external.overlap import KnownPool
from bal_desktop.reports.inspection import Inspection
from bal_desktop.reports.label_quality import LabelQuality, label_quality
from bal_desktop.reports.presentation import Presentation, present
from bal_desktop.reports.readers.agreement import Agreement, ReaderComparison
from bal_desktop.reports.readers.on_references import OnReferences, readers_on_references
from bal_desktop.reports.results import ResultsReport, report_results
from bal_desktop.reports.stopping import Outlook, outlook
from bal_desktop.reports.summary import Summary, summarise
from bal_desktop.scheduling.feedback import Feedback, feedback_so_far, last_feedback
from bal_desktop.scheduling.queue import Question
from bal_desktop.spelling import writable
from bal_desktop.store import events
from bal_desktop.store.access import share
from bal_desktop.store.database import require_study
from bal_desktop.store.lock import lock_study
from bal_desktop.store.log import Answer, Change
from bal_desktop.store.recovery import Recovery, open_database, restore
from bal_desktop.store.rounds import Uncertainty
from bal_desktop.study.colleagues import Colleagues
from bal_desktop.study.creation import first_settings, write_study
from bal_desktop.study.editing import Editing
from bal_desktop.study.jobs import Job
from bal_desktop.study.learning import LazyTrainer
from bal_desktop.study.loop import LOOK_AHEAD, Loop
from bal_desktop.study.own_answers import OwnAnswers
from bal_desktop.study.review import Identified, Review, checked_images, image_of
from bal_desktop.study.sitting import PresentSitting
from bal_desktop.tables import TableFile, TableReport, tables_for, used_for
from bal_desktop.tables.writing import check_target

if TYPE_CHECKING:
    from bal_desktop.training.predict import Predicted, Predictions
    from bal_desktop.training.results import Results
    from bal_desktop.training.trainer import Trainer

Result = TypeVar("Result")


class Unchanged(Enum):
    """The default for a setting for which None is a value of its own."""

    UNCHANGED = "unchanged"


class Study:
    """One labelling job. Use it from one thread at a time, and close it to let others write.

    Get one from `create` or `open`. Every method raises a `BalError` for a failure that the user can act on.
    """

    def __init__(self, state: State, resources: ExitStack, trainer: LazyTrainer, *, is_frozen: bool = False) -> None:
        self._state = state
        self._resources = resources
        self._trainer = trainer
        self._is_frozen = is_frozen
        self.loop = Loop(state, trainer)
        """Scans, assesses and, once it is started, retrains."""
        self.review = Review(state, self.loop)
        """Decides disputes, corrects and discards answers, and looks after the controls."""
        self.my_answers = OwnAnswers(state, self.review)
        """Lists the present reader's cases, and keeps their flags and notes."""
        self.sitting = PresentSitting(state, self.loop)
        """Keeps the reader's target and breaks, and sums up when they stop."""
        self.edit = Editing(state, self.loop)
        """Adds images and tables, and changes the classes."""
        self.colleagues = Colleagues(state, self.loop)
        """Sends cases to a colleague, and merges what comes back."""
        self._queue = self.loop.queue

    # Opening and closing

    @classmethod
    def create(
        cls,
        path: PathLike,
        images: PathLike,
        classes: Sequence[str],
        *,
        reference: PathLike | None = None,
        groups: PathLike | None = None,
        labels: PathLike | None = None,
        tables: Sequence[TableFile] = (),
        fields: Sequence[str | Field] | None = None,
        seed: int | None = None,
        strategy: str | None = None,
        learner: str | None = None,
        backbone: PathLike | None = None,
        device: str | None = None,
        batch_size: int | None = None,
        cache: PathLike | None = None,
        turn_repeats: bool | None = None,
        expert: str | None = None,
        policy: str | None = None,
        checks: bool = True,
        synthetic: bool = False,
        rescan: bool = True,
        progress: Progress = silent,
    ) -> Self:
        """Start a study in a new or empty folder, and open it. An option that is None gets its default.

        Args:
            path: The study's folder.
            images: The folder of images, which is only ever read.
            classes: The names of the classes.
            reference: A table of confirmed diagnoses.
            groups: A table of lesion or patient ids.
            labels: A table of labels made elsewhere.
            tables: Any further tables, each for its `uses`.
            fields: What is recorded with an answer: names of built-in fields, and any of the user's own.
            seed: Decides every random choice.
            strategy: How images are chosen.
            learner: What is trained.
            backbone: A timm model's name, or its folder.
            device: "auto" or "cpu".
            batch_size: How many questions are chosen together.
            cache: A folder of features that studies share.
            turn_repeats: Whether an image comes back mirrored or flipped. By default it does for known skin lesions.
            expert: The first reader's name.
            policy: How answers become labels. Any but the default is for comparisons.
            checks: Whether to ask checks and to choose images without the references, as fair live figures need.
            synthetic: Whether the images are the practice lesions.
            rescan: Whether to identify the images now. Otherwise the loop does once it is started.
            progress: Hears how far it has come.
        """
        folder = absolute(path)
        chosen = {
            "fields": fields,
            "seed": seed,
            "strategy": strategy,
            "learner": learner,
            "backbone": backbone,
            "device": device,
            "batch_size": batch_size,
            "turn_repeats": turn_repeats,
            "expert": expert,
            "policy": policy,
            "checks": checks,
            "synthetic": synthetic,
        }
        settings = first_settings(folder, images, classes, cache, chosen)
        all_tables = [*tables_for(groups=groups, reference=reference, labels=labels), *map(used_for, tables)]
        reports = write_study(folder, settings, all_tables, progress)
        study = cls.open(folder, rescan=rescan, progress=progress)
        study.imports.extend(reports)
        return study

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
        """Open a study. One of an older format is migrated, and answers that its database lacks are brought back.

        Args:
            path: The study's folder.
            read_only: See the answers so far and change nothing. This works while another program is writing.
            rescan: Whether to look for renamed, added and replaced files now.
            take_over: Take the study from another computer that has not closed it.
            progress: Hears how far the scan has come.
        """
        folder = absolute(path)
        require_study(folder)
        with ExitStack() as resources:
            if not read_only:
                resources.enter_context(lock_study(folder, take_over=take_over))
            database, recovery = open_database(folder, partial(State, folder), read_only=read_only)
            resources.enter_context(closing(database))
            study = cls(State(folder, database, recovery), ExitStack(), LazyTrainer())
            if rescan:
                study.loop.scanner.scan(progress=progress)
            study._resources = resources.pop_all()
        return study

    @staticmethod
    def restore(path: PathLike, *, take_over: bool = False) -> Recovery:
        """Put the newest sound backup in place of a damaged database, which is kept, and add the later answers."""
        folder = absolute(path)
        require_study(folder)
        with lock_study(folder, take_over=take_over):
            with suppress(StudyDamagedError), Study.open(folder, read_only=True, rescan=False):
                raise InputError("The study is not damaged, so nothing was restored.")
            return restore(folder, partial(State, folder))

    @property
    def recovery(self) -> Recovery | None:
        """What opening the study had to bring back or leave out, if its database was not the newest."""
        return self._state.recovery

    def share(self, group: str | None = None) -> None:
        """Let a group of logins open the study, or without one everybody who can log in."""
        share(self.path, group)

    def relocate(self, images: PathLike, *, check: bool = True) -> None:
        """Say where the image folder is now. Leave out the slow `check` only if `list_images` has just passed it."""
        self._state.check_not_sent()
        if check:
            scanning.list_images(absolute(images))
        self._state.relocate(absolute(images))
        self.loop.scanner.restart()

    def close(self) -> None:
        """Make a backup and release the study. Every answer is already on disk."""
        self._resources.close()
        if not self._is_frozen:
            self._trainer.drop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Settings

    @property
    def path(self) -> Path:
        """The study's folder."""
        return self._state.folder

    @property
    def settings(self) -> Settings:
        """How the study is set up. `change` and `edit` alter that."""
        return self._state.settings

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes."""
        return self.settings.classes

    @property
    def fields(self) -> list[Field]:
        """What is recorded with an answer besides its class."""
        return self.settings.recorded_fields

    def change(
        self,
        *,
        strategy: str | None = None,
        learner: str | None = None,
        backbone: PathLike | None = None,
        device: str | None = None,
        batch_size: int | None = None,
        turn_repeats: bool | None = None,
        test_references: bool | None = None,
        keys: Mapping[str, str] | None = None,
        mix: str | Mapping[str, float] | None = None,
        operating_point: tuple[str, float] | Unchanged | None = Unchanged.UNCHANGED,
        shown_columns: Sequence[str] | None = None,
        show_views: bool | None = None,
        fields: Sequence[str | Field] | None = None,
    ) -> None:
        """Change the settings that are given, all or none, and log that. The first six are as in `create`.

        Args:
            test_references: Keep the references from training, as a test set.
            keys: A new key for each answer named.
            mix: The class mix that probabilities assume: "pool", "equal", or a share for each class.
            operating_point: A class and the sensitivity wanted for it, or None for no such threshold.
            shown_columns: Which of the columns from `edit.add_columns` stand beside a question.
            show_views: Whether the lesion's other views do.
            fields: The fields to record from now on. Values that were recorded stay in the answers export.
        """
        given = {
            "strategy": strategy,
            "learner": learner,
            "backbone": backbone,
            "device": device,
            "batch_size": batch_size,
            "turn_repeats": turn_repeats,
            "test_references": test_references,
            "keys": keys,
            "mix": mix,
            "shown_columns": shown_columns,
            "show_views": show_views,
            "fields": fields,
        }
        wanted: dict[str, object] = {name: value for name, value in given.items() if value is not None}
        if operating_point is not Unchanged.UNCHANGED:
            wanted["operating_point"] = operating_point
        state = self._state
        changes = validate_changes(
            state.settings,
            wanted,
            columns=state.metadata.columns if shown_columns else (),
            can_test_references=state.pool.measured_on_references,
        )
        state.change_settings(changes)
        self.loop.revise()

    @property
    def changes(self) -> list[Change]:
        """Every change of a setting so far, oldest first."""
        return list(self._state.log.changes)

    # Readers

    def begin_sitting(
        self, expert: str | None = None, only_disputed: bool | None = None, overlap: float | None = None
    ) -> None:
        """Start a new sitting, in which the reader counts as rested.

        Args:
            expert: Who answers from now on. Without a name, it is whoever answered last.
            only_disputed: Whether they are given just the disputed images, for a second opinion.
            overlap: Give them just this random share of the cases that others have answered: 1 for all, and 0 to go
                on with the pool. With neither this nor `only_disputed`, a reader who stays keeps what they had.
        """
        log = self._state.log
        earlier_reader = log.expert
        earlier_cases = log.only_disputed, log.overlap
        sittings.begin_sitting(self._state, expert, only_disputed, overlap)
        if earlier_reader not in ("", log.expert) or (log.only_disputed, log.overlap) != earlier_cases:
            self.loop.revise(keep_batch=False)

    @property
    def expert(self) -> str:
        """The name of the present reader."""
        return self._state.log.expert or self.settings.expert

    @property
    def experts(self) -> list[str]:
        """Everybody who has signed in, in the order that they first did."""
        return list(self._state.log.experts)

    @property
    def only_disputed(self) -> bool:
        """Whether the present reader is given just the disputed images."""
        return self._state.log.only_disputed

    @property
    def overlap(self) -> float:
        """The share of other readers' cases that the present reader is given in place of the pool, or 0."""
        return self._state.log.overlap

    @property
    def break_advised(self) -> bool:
        """Whether the reader seems tired. It stays true until the next sitting or a dismissal."""
        return self.break_advice() is not None

    def break_advice(self) -> Condition | None:
        """Return the grounds for a break, if one is advised."""
        return self.loop.break_advice()

    def dismiss_break_advice(self) -> None:
        """Withdraw the advice, and give none for the next 60 answers of this sitting."""
        self.loop.advisor.dismiss()

    # Asking

    def next_question(self) -> Question | None:
        """Return the question to ask, the same one until it is answered, or None when nothing is left.

        It never waits for a round. With a started loop, None is final only once `loop.is_catching_up` is false.
        """
        record = self.loop.next_question()
        return self._queue.to_question(record) if record else None

    def upcoming(self) -> list[Question]:
        """Return the next few questions that are planned, so that their images can be loaded ahead."""
        return [self._queue.to_question(record) for record in self._queue.askable()[:LOOK_AHEAD]]

    def batch_of(self, question: Question) -> list[Question]:
        """Return the questions of the same batch that the present reader may see, in order."""
        return [self._queue.to_question(record) for record in self._queue.batch(question.batch)]

    def ask_next(self, images: Iterable[int]) -> int:
        """Put images, numbered as in an inspection, before all other questions, and return how many were queued."""
        self._state.database.check_writable()
        return self.loop.put_first(checked_images(self._state, images))

    @property
    def metadata(self) -> ClinicalMetadata:
        """The columns that could be shown with a question, and why some must not be."""
        return self._state.metadata

    def presentation(self, case: Identified) -> Presentation:
        """Return what is to be shown of a question or a case: the views of its lesion, and facts such as the age."""
        return present(self._state, image_of(self._state, case), case.turn if isinstance(case, Question) else 0)

    def skip(self, question: Question) -> None:
        """Put a question off until the end of its batch, or of the next one. That is not saved."""
        self._state.database.check_writable()
        self._queue.skip(self._queue.record_of(question))

    # Answering

    def answer(
        self,
        question: Question,
        answer: str,
        seconds: float | None = None,
        fields: Mapping[str, object] | None = None,
        *,
        whole_case: bool = False,
    ) -> None:
        """Record an answer in place of any earlier one. It is on disk when this returns.

        Args:
            question: One of the present reader's questions.
            answer: A class, "other", "unsure" or "unusable".
            seconds: How long the reader looked at the image.
            fields: Values for any of the study's fields, by name. They are saved and undone with the answer.
            whole_case: Whether the reader had every view before them. "unsure" and "unusable" then hold for all.
        """
        record = self._queue.record_of(question)
        answering.record_answer(self._state, record, answer, seconds, fields, whole_case=whole_case)
        self.loop.wake()

    def undo(self) -> Question | None:
        """Withdraw the reader's last answer and return its question, if there is one."""
        return self._take_back_or_again(events.Undone(), self._state.log.undoable)

    def redo(self) -> Question | None:
        """Let the answer that was last undone count again, and return its question, if there is one."""
        return self._take_back_or_again(events.Redone(), self._state.log.redoable)

    @property
    def can_undo(self) -> bool:
        """Whether the reader has an answer to withdraw."""
        return bool(self._state.log.undoable)

    @property
    def can_redo(self) -> bool:
        """Whether an answer was undone and none has been given since."""
        return bool(self._state.log.redoable)

    def flag(self, question: Question, flagged: bool = True) -> None:
        """Flag a question for follow-up, or clear its flag."""
        self._state.log.record(events.Flagged(flagged=bool(flagged)), target=self._queue.record_of(question).key)

    def note(self, question: Question, text: str) -> None:
        """Write a question's note, in place of any earlier one."""
        self._state.log.record(events.Noted(writable(text)), target=self._queue.record_of(question).key)

    def answer_to(self, question: Question) -> str | None:
        """Return the answer that counts for a question, if it has one."""
        answer = answering.last_word(self._state.log, question.id)
        return answer.value if answer else None

    def fields_on(self, question: Question) -> dict[str, events.FieldValue]:
        """Return the fields of a question's answer, or of the one that has just been undone."""
        log = self._state.log
        undone = [answer for answer in map(log.answer, log.redoable) if answer.question == question.id]
        return self.fields_of(answering.last_word(log, question.id) or (undone[0] if undone else None))

    def fields_of(self, answer: Answer | None) -> dict[str, events.FieldValue]:
        """Return those of an answer's fields that could be given again. The study's may have changed since."""
        return still_valid(self.fields, answer.fields) if answer else {}

    def is_flagged(self, question: Question) -> bool:
        """Return whether a question is flagged."""
        return question.id in self._state.log.flagged

    def note_on(self, question: Question) -> str:
        """Return a question's note, which may be empty."""
        return self._state.log.notes.get(question.id, "")

    # Learning

    def retrain(self, progress: Progress = silent) -> Round:
        """Run one round now, first extracting any missing features. Questions not yet asked come from its model.

        This is for a script that decides for itself when to retrain, and so has not started the loop.
        """
        self._state.database.check_writable()
        snapshot = self._queue.snapshot_for_round(keep_batch=False)
        self.trainer.extract_features(snapshot, progress)
        result = self.trainer.run_round(snapshot, progress)
        self._queue.apply_round(result, keep_batch=False)
        return result.round

    @property
    def trainer(self) -> "Trainer":
        """What fits the model. Asking for it loads torch."""
        return self._trainer.get()

    def snapshot(self) -> Snapshot:
        """Return the study's arrays as they are now. They are not blinded, so they are for simulations, not pages."""
        return self._state.snapshot()

    def submit(
        self,
        key: Hashable,
        work: Callable[["Study", Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[Exception], object],
        *,
        uses_model: bool = False,
        rescan: bool = False,
    ) -> None:
        """Have the loop's runner do slow work on a read-only copy of the study, while this one goes on.

        Args:
            key: A newer job with the same key cancels this one, and so does `cancel`.
            work: Gets the copy, perhaps on another thread. It must use nothing else that can change.
            done: Gets its result, on this thread.
            failed: Gets its error, on this thread.
            uses_model: The work needs the model, so it runs between rounds, once the pool has its features.
            rescan: Look for changed files first, as before an export.
        """

        def make_job() -> Job[Result]:
            frozen = Study(self._state.frozen(), ExitStack(), self._trainer, is_frozen=True)
            progress = self.loop.listener.progressed
            return Job(key, partial(work, frozen), done, failed, progress, uses_model=uses_model)

        self.loop.submit(key, make_job, uses_model=uses_model, rescan=rescan)

    def cancel(self, key: Hashable) -> None:
        """Cancel the job that was submitted with that key, if it has not ended."""
        self.loop.cancel(key)

    # Reports

    @property
    def answers(self) -> int:
        """The number of questions answered."""
        return self._state.log.count

    @property
    def own_answer_count(self) -> int:
        """The number of those that the present reader answered."""
        return self._state.log.counts[self.expert]

    @property
    def has_references(self) -> bool:
        """Whether controls measure proficiency. Otherwise they measure consistency."""
        return self._state.pool.has_references

    @property
    def tables_disagree(self) -> bool:
        """Whether tables have given any lesion different classes."""
        pool = self._state.pool
        return CONFLICT in pool.reference or CONFLICT in pool.imported

    @property
    def can_predict(self) -> bool:
        """Whether the model has labels of two classes to train on."""
        return self.snapshot().can_predict

    @property
    def imports(self) -> list[TableReport]:
        """The account of each table that this open study has taken in: its columns, and what became of its rows."""
        return self.edit.imports

    def files(self) -> list[str]:
        """List the paths that a table can name."""
        return list(self._state.catalogue.hash_by_path())

    def summary(self, *, whole_batches: bool = False) -> Summary:
        """Count the images, answers and labels. With `whole_batches` the counts give no control away to a reader."""
        return summarise(self._state, self.snapshot(), whole_batches=whole_batches)

    def rounds(self) -> list[Round]:
        """Return the points of the live plots, by rising count of answers."""
        return curve_of(self._state.rounds.summaries)

    def outlook(self) -> Outlook:
        """Judge from the newest round's forecast whether more labelling still helps."""
        return outlook(self.snapshot(), self._state.rounds.summaries)

    def feedback(self) -> list[Feedback]:
        """Return what the present reader has been told about their controls, oldest first."""
        return feedback_so_far(self._state, self.expert)

    def last_feedback(self) -> Feedback | None:
        """Return the last of `feedback`, if there is any. It is quick enough to ask after every answer."""
        return last_feedback(self._state, self.expert, as_told=True)

    def expert_report(self, expert: str | None = None) -> ExpertReport:
        """Report on a reader's skill, fatigue and repeats. Without a name, it is the present one."""
        if expert and expert not in (self.expert, *self.experts):
            raise InputError(f"Nobody called “{expert}” has signed in to this study.")
        return report_on(self._state, expert or self.expert)

    def agreement(
        self, field: str | None = None, *, sample: str | None = None, whole_batches: bool = False
    ) -> Agreement:
        """Compare the readers' first blind answers: kappa for each pair, and alpha for all.

        Args:
            field: One of the result's `fields`. Without it, they are compared on the class.
            sample: Only the cases that were "random", "chosen", "disputed" or "controls".
            whole_batches: Leave out the batch on screen and the controls that await feedback, to give none away.
        """
        snapshot = blinding.disclosed(self._state) if whole_batches else self.snapshot()
        return ReaderComparison(self._state, snapshot).agreement(field, sample)

    def on_references(self, results: "Results | None" = None) -> list[OnReferences]:
        """Score each reader on their references, and with its `results` the model on the same cases."""
        return readers_on_references(self._state, results)

    def label_quality(self, min_confidence: float | None = None) -> LabelQuality:
        """Count the settled labels with at least that confidence, and say what share is expected to be wrong."""
        return label_quality(self.snapshot(), min_confidence)

    def results(self, progress: Progress = silent) -> "Results":
        """Measure the model of every answer so far, on the references or else on the checks."""
        return self.trainer.with_model(self.snapshot(), progress, lambda trained: trained.results)

    def results_report(self, *, background: str, ink: str, dpi: float, progress: Progress = silent) -> ResultsReport:
        """Return `results` with all their figures, and with their plots rendered in those two colours."""
        from bal_desktop.exports.description import case_plots  # These load torch and matplotlib.
        from bal_desktop.figures.style import recolour, rendered

        results = self.results(progress)
        plots = {}
        for name, figure in case_plots(results).items():
            plots[name] = rendered(recolour(figure, background, ink), "png", dpi)
        return report_results(results, plots, self._blinded_images())

    def inspect(
        self, *, with_model: bool = False, earlier: Inspection | None = None, progress: Progress = silent
    ) -> Inspection:
        """Return what is known of each image, to sort and filter.

        Args:
            with_model: Add the scores of the model of every answer so far, and the map of the pool.
            earlier: An inspection that lends its map, if the features are still the same.
            progress: Hears how far the model has come.
        """
        inspection = Inspection.of(self._state)
        if not with_model:
            return inspection
        from bal_desktop.reports.inspection.model_view import view_pool  # Loads torch.

        earlier_view = earlier.model if earlier else None
        view = self.trainer.with_model(inspection.snapshot, progress, lambda trained: view_pool(trained, earlier_view))
        return replace(inspection, model=view)

    def samples_of(self, inspection: Inspection, image: int, progress: Progress = silent) -> Floats:
        """Return the samples behind an image's probabilities in an inspection, as [K, C].

        Raises `InputError` for an image that is blinded or has no prediction, as `heat_map` does.
        """
        from bal_desktop.reports.inspection.model_view import samples_of  # Loads torch.

        self._check_prediction_is_shown(inspection, image)
        rule = inspection.decision_rule
        assert rule
        return self.trainer.with_model(inspection.snapshot, progress, lambda trained: samples_of(trained, rule, image))

    def heat_map(self, inspection: Inspection, image: int, progress: Progress = silent) -> Floats:
        """Return how much each place of an image's central square speaks for its predicted class, in log odds."""
        from bal_desktop.reports.inspection.model_view import heat_map  # Loads torch.

        self._check_prediction_is_shown(inspection, image)
        work = partial(heat_map, image=image, predicted=int(inspection.predicted[image]))
        return self.trainer.with_model(inspection.snapshot, progress, work)

    def uncertainty_history(self, image: int) -> list[Uncertainty]:
        """Return an image's uncertainty in earlier rounds. Images are numbered as in an inspection."""
        (number,) = checked_images(self._state, [image])
        return self._state.rounds.uncertainty_of(number)

    # Taking it away

    def export(
        self,
        kind: str,
        target: PathLike,
        *,
        overwrite: bool = False,
        min_confidence: float | None = None,
        rescan: bool = True,
        progress: Progress = silent,
    ) -> str:
        """Write an export, and return anything that the user should know about it.

        Args:
            kind: One of `EXPORTS`, such as "labels" or "report".
            target: The file or folder to write. An earlier export of the same kind is replaced.
            overwrite: Whether another file of the same type is replaced too.
            min_confidence: For an export of labels: leave out those with a lower confidence, or with none.
            rescan: Whether to look for changed files first, so that no label goes under another picture's name.
            progress: Hears how far it has come.
        """
        if kind not in exports.EXPORTS:
            raise InputError(f"There is no export “{kind}”. Choose from: {', '.join(exports.EXPORTS)}.")
        if rescan and not self._is_frozen:
            self.loop.scanner.scan(progress=progress)
        job = exports.Job(self._state, self._trainer.get, absolute(target), overwrite, progress, min_confidence)
        return exports.writer(kind)(job)

    def export_labels(self, target: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> str:
        """Write the labels as CSV. See `export`."""
        return self.export("labels", target, overwrite=overwrite, progress=progress)

    def export_answers(self, target: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> str:
        """Write every answer as CSV. See `export`."""
        return self.export("answers", target, overwrite=overwrite, progress=progress)

    def export_scores(self, target: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> str:
        """Write the model's scores for the pool as CSV. See `export`."""
        return self.export("scores", target, overwrite=overwrite, progress=progress)

    def predict(
        self, folder: PathLike, out: PathLike, *, overwrite: bool = False, progress: Progress = silent
    ) -> "Predicted":
        """Write the model's predictions for a folder of images as CSV, and return what was predicted and skipped."""
        from bal_desktop.training.predict import columns_for, write_predictions  # Loads torch.

        check_target(absolute(out), columns_for(self.classes), overwrite)
        return write_predictions(self.probabilities(folder, progress), absolute(out), overwrite)

    def probabilities(self, folder: PathLike | scanning.Folder, progress: Progress = silent) -> "Predictions":
        """Return the model's predictions for a folder of images, as arrays."""
        from bal_desktop.training.predict import predict  # Loads torch.

        images = folder if isinstance(folder, scanning.Folder) else scanning.identify_folder(absolute(folder), progress)
        return self.trainer.with_model(
            self.snapshot(), progress, lambda trained: predict(trained.classifier, images, progress)
        )

    def evaluate(
        self,
        folder: PathLike,
        truth: PathLike,
        *,
        groups: PathLike | None = None,
        tables: Sequence[TableFile] = (),
        by: Sequence[str] | None = None,
        malignant: Sequence[str] | None = None,
        other_clinic: bool = False,
        progress: Progress = silent,
    ) -> Evaluation:
        """Measure the model on other images, case by case, without those that overlap with the pool.

        Args:
            folder: The images. Subfolders are included.
            truth: A table of their true diagnoses.
            groups: A table of their lesion or patient ids. Without it, any ids in `truth` count.
            tables: Any further tables, each for its `uses`.
            by: The columns to keep for dividing the cases, which must exist. By default all are kept.
            malignant: The malignant classes. By default they are known by their names.
            other_clinic: Whether ids that the pool has too are equal only by chance.
            progress: Hears how far it has come.
        """
        model = Model(
            title=f"the study's model, with {self.snapshot().trains.sum():,} training images,",
            classes=self.classes,
            pool=KnownPool.of(self._state.catalogue),
            predict=self.probabilities,
            find_views=self._views_of_pool,
        )
        return evaluate(
            model,
            folder,
            truth,
            groups=groups,
            tables=tables,
            by=by,
            malignant=malignant,
            other_clinic=other_clinic,
            progress=progress,
        )

    def _views_of_pool(self, images: scanning.Folder, progress: Progress) -> list[str] | None:
        from bal_desktop.training.pool_views import views_of_pool  # Loads torch.

        return self.trainer.with_model(
            self.snapshot(), progress, lambda trained: views_of_pool(trained, images, progress)
        )

    def _blinded_images(self) -> Bools:
        return blinding.blinded_images(self._state.pool, self._state.log.exposed)

    def _check_prediction_is_shown(self, inspection: Inspection, image: int) -> None:
        checked_images(self._state, [image])
        # The log decides, since an inspection can be unblinded without that being logged.
        if self._blinded_images()[image]:
            raise InputError("That image can still serve as a control, so its prediction is hidden.")
        if image >= len(inspection) or inspection.predicted[image] < 0:
            raise InputError("That inspection has no prediction for the image. Inspect the study with its model.")

    def _take_back_or_again(self, body: events.Undone | events.Redone, orders: list[int]) -> Question | None:
        if not orders:
            return None
        answer = self._state.log.answer(orders[-1])
        self._state.log.record(body, target=answer.id)
        self.loop.wake()
        return self._queue.to_question(self._state.questions.by_id[answer.question])

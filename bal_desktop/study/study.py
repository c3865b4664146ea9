"""`Study`, the public door: opening one, its settings and its jobs. Its other methods are in `facets`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from enum import Enum
from functools import partial
from typing import Self, TypeVar

from bal_desktop.core import scanning
from bal_desktop.core.fields import Field
from bal_desktop.core.settings import validate_changes
from bal_desktop.core.snapshot import Round
from bal_desktop.core.state import State
from bal_desktop.errors import InputError, StudyDamagedError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.store.access import share
from bal_desktop.store.database import require_study
from bal_desktop.store.lock import lock_study
from bal_desktop.store.records import Change
from bal_desktop.store.recovery import Recovery, open_database, restore
from bal_desktop.study.colleagues import Colleagues
from bal_desktop.study.creation import first_settings, write_study
from bal_desktop.study.editing import Editing
from bal_desktop.study.facets.asking import Asking
from bal_desktop.study.facets.exporting import Exporting
from bal_desktop.study.facets.reporting import Reporting
from bal_desktop.study.jobs import Job
from bal_desktop.study.learning import LazyTrainer
from bal_desktop.study.own_answers import OwnAnswers
from bal_desktop.study.review import Review
from bal_desktop.study.sitting import PresentSitting
from bal_desktop.tables import TableFile, TableReport, tables_for, used_for

Result = TypeVar("Result")


class Unchanged(Enum):
    """The default for a setting for which None is a value of its own."""

    UNCHANGED = "unchanged"


class Study(Asking, Reporting, Exporting):
    """One labelling job. Use it from one thread at a time, and close it to let others write.

    Get one from `create` or `open`. Every method raises a `BalError` for a failure that the user can act on.
    """

    def __init__(self, state: State, resources: ExitStack, trainer: LazyTrainer, *, is_frozen: bool = False) -> None:
        super().__init__(state, trainer, is_frozen=is_frozen)
        self._resources = resources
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

    @property
    def imports(self) -> list[TableReport]:
        """The account of each table that this open study has taken in: its columns, and what became of its rows."""
        return self.edit.imports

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

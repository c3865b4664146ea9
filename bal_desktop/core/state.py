"""An open study's tables, and the arrays that are derived from them."""

import copy
import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from bal_desktop.core.clinical_metadata import ClinicalMetadata
from bal_desktop.core.history import History, HistoryIndex
from bal_desktop.core.pool import Pool, index_pool
from bal_desktop.core.settings import RETIRED_SETTINGS, SENT_IMAGES, SETTING_NAMES, Settings, seen_from
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError
from bal_desktop.store.catalogue import Catalogue
from bal_desktop.store.database import READ_ONLY, Database, values_checked
from bal_desktop.store.events import SettingsChanged
from bal_desktop.store.log import AnswerLog
from bal_desktop.store.questions import Questions
from bal_desktop.store.records import Answer
from bal_desktop.store.recovery import Recovery
from bal_desktop.store.rounds import Rounds
from bal_desktop.store.settings import SELECT_SETTINGS, write_settings


class State:
    """Everything that a study holds, in memory. It belongs to one thread, and `frozen` makes a copy for another."""

    def __init__(self, folder: Path, database: Database, recovery: Recovery | None = None) -> None:
        self.folder = folder
        self.database = database
        self.recovery = recovery
        """What opening the study had to bring back or leave out, if anything."""
        self._load()

    def _load(self) -> None:
        with values_checked():
            saved = {name: json.loads(value) for name, value in self.database.rows(SELECT_SETTINGS)}
            self.settings = Settings.from_saved(saved)
            self.catalogue = Catalogue(self.database)
            self.questions = Questions(self.database)
            self.log = AnswerLog(self.database, self.questions, self.catalogue)
            self.rounds = Rounds(self.database, len(self.settings.classes))
        self.log.complete_journal()
        self.unknown_settings = sorted(saved.keys() - SETTING_NAMES - RETIRED_SETTINGS)
        self.image_folder = self.settings.image_folder(self.folder)
        self.index = HistoryIndex(self.questions, self.log, self.settings.classes)
        self._pool: Pool | None = None
        self._pool_version: object = None
        self._metadata: ClinicalMetadata | None = None
        self._snapshot: Snapshot | None = None
        self._snapshot_version: object = None
        self._frozen_catalogue: Catalogue | None = None

    @property
    def pool(self) -> Pool:
        """The catalogue as arrays. It is the same object until an image, a fact or a diagnosis changes."""
        corrected = {image: correction.value for image, correction in self.log.corrections.items()}
        version = self.catalogue.version, corrected
        if self._pool is None or self._pool_version != version:
            self._pool = index_pool(self.catalogue, self.settings, corrected)
            self._pool_version = version
        return self._pool

    @property
    def metadata(self) -> ClinicalMetadata:
        """The columns and the other views that could be shown with a question."""
        if self._metadata is None or self._metadata.pool is not self.pool:
            self._metadata = ClinicalMetadata(self.catalogue, self.pool, self.settings.classes)
        return self._metadata

    def snapshot(self, without: Collection[int] = ()) -> Snapshot:
        """Return the study as it is, or as it would be `without` the unanswered questions of those ids."""
        version = self.catalogue.version, self.questions.version, self.log.version, self.settings, self.image_folder
        if self._snapshot is None or self._snapshot_version != version:
            self._snapshot = Snapshot(
                settings=self.settings,
                folder=self.folder,
                image_folder=self.image_folder,
                pool=self.pool,
                history=self.index.history(),
                expert=self.log.number_of(self.log.expert),
                sitting=self.log.sitting,
            )
            self._snapshot_version = version
        if not without:
            return self._snapshot
        history = self._snapshot.history
        return replace(self._snapshot, history=history.take(~np.isin(history.question, list(without))))

    def frozen(self) -> Self:
        """Return a read-only copy that shares nothing that can change, so that another thread may use it."""
        self.snapshot()  # The copy keeps this one, and with it any assessment that has been worked out.
        frozen = copy.copy(self)
        frozen.database = Database.blank(refusal=READ_ONLY)
        # The catalogue is the largest table and seldom changes, so copies share one copy of it.
        if self._frozen_catalogue is None or self._frozen_catalogue.version != self.catalogue.version:
            self._frozen_catalogue = self.catalogue.copy(frozen.database)
        frozen.catalogue = self._frozen_catalogue
        frozen.questions = self.questions.copy(frozen.database)
        frozen.log = self.log.copy(frozen.database)
        frozen.rounds = self.rounds.copy(frozen.database)
        frozen._metadata = None
        return frozen

    def answers_by_image(self, rows: History) -> dict[int, list[Answer]]:
        """Return the log's answers behind those answered rows of the history, in order."""
        answers: dict[int, list[Answer]] = defaultdict(list)
        for image, order in zip(rows.image.tolist(), rows.order.tolist(), strict=True):
            answers[image].append(self.log.answer(order))
        return answers

    def is_among_images(self, path: Path) -> bool:
        """Return whether a path lies in one of the study's image folders."""
        roots = [self.image_folder, *self.settings.more_folders(self.image_folder)]
        return any(path.is_relative_to(root) for root in roots)

    def check_not_sent(self) -> None:
        """Raise `InputError` in a sent folder, whose images must stay its own."""
        if self.settings.is_sent:
            raise InputError(f"A sent study uses only the images in its own folder “{SENT_IMAGES}”.")

    def change_settings(self, changes: Mapping[str, Any], renamed: Mapping[str, str] | None = None) -> None:
        """Save and log changes that have been checked. `renamed` maps old class names to new ones."""
        self.database.check_writable()
        before = _as_saved(asdict(self.settings))
        after = _as_saved(changes)
        changed = {name: [before[name], value] for name, value in after.items() if value != before[name]}
        if not changed:
            return
        self.log.record(SettingsChanged(changed, renamed or {}))
        self.settings = Settings.from_saved(before | after)
        if "classes" in changed:
            self._load()  # Facts, questions and predictions have changed with them.

    @contextmanager
    def changing_past(self) -> Iterator[sqlite3.Connection]:
        """Write events that bear on earlier ones, as those of a merge do, and replay the log with them.

        Events are final, so they reach the disk only if that replay succeeds.
        """
        with self.database.transaction() as sql:
            yield sql
            questions = Questions(self.database)
            log = AnswerLog(self.database, questions, self.catalogue)
            index = HistoryIndex(questions, log, self.settings.classes)
            index.history()
        self.questions = questions
        self.log = log
        self.index = index
        self._snapshot = None
        log.complete_journal()
        self.database.note_change()

    def relocate(self, images: Path) -> None:
        """Save where the image folders are now. It is not logged, as it says nothing about the answers."""
        changes: dict[str, Any] = {
            "images": str(images),
            "images_from_study": seen_from(self.folder, images),
            "more_images": [folder.as_posix() for folder in self.settings.more_folders(images)],
        }
        with self.database.transaction() as sql:
            write_settings(sql, changes)
        self.database.note_change()
        self.settings = replace(self.settings, **changes)
        self.image_folder = images


def _as_saved(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return values as they would come back from the disk, where a tuple is a list."""
    return dict(json.loads(json.dumps(values)))

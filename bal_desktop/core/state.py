"""An open study's tables, and the snapshot that is derived from them."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from bal_desktop.core.clinical_metadata import ClinicalMetadata
from bal_desktop.core.history import History, HistoryIndex
from bal_desktop.core.pool import Pool, index_pool
from bal_desktop.core.settings import Settings, seen_from
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError, StorageError
from bal_desktop.store.catalogue import Catalogue
from bal_desktop.store.database import Database, damaged
from bal_desktop.store.log import Answer, AnswerLog, Kind
from bal_desktop.store.questions import Questions
from bal_desktop.store.rounds import Rounds


class State:
    def __init__(self, folder: Path, database: Database) -> None:
        self.folder = folder
        self.database = database
        self.refusal = ""
        """Why it cannot be written to."""
        self.request_scan: Callable[[], None] = lambda: None
        """Starts a search for new files, and for those that may only have been renamed."""
        self.load()

    def load(self) -> None:
        try:
            self._load()
        except (LookupError, TypeError, ValueError) as error:  # Damage within a value, which SQLite cannot see.
            raise damaged() from error

    def _load(self) -> None:
        database, saved = self.database, self.database.settings()
        self.settings = Settings(tuple(saved.pop("classes")), **saved)
        self.image_folder = self.settings.image_folder(self.folder)
        self.catalogue = Catalogue(database)
        self.batches = Questions(database)
        self.log = AnswerLog(database)
        self.rounds = Rounds(database)
        self.index = HistoryIndex(self.batches, self.log, self.settings.classes)
        self._pool: tuple[int, Pool] | None = None
        self._context: tuple[Pool, ClinicalMetadata] | None = None
        self._snapshot: tuple[object, Snapshot] | None = None

    @property
    def context(self) -> ClinicalMetadata:
        if self._context is None or self._context[0] is not self.pool:
            self._context = self.pool, ClinicalMetadata(self.catalogue, self.pool, self.settings.classes)
        return self._context[1]

    @property
    def pool(self) -> Pool:
        if self._pool is None or self._pool[0] != self.catalogue.version:
            pool = index_pool(self.catalogue, self.settings)
            self._pool = self.catalogue.version, pool
        return self._pool[1]

    def snapshot(self, without: Collection[int] = ()) -> Snapshot:
        """The study as it is, or as it would be `without` some unanswered questions."""
        versions = self.catalogue.version, self.batches.version, self.log.version, self.settings, self.image_folder
        if self._snapshot is None or self._snapshot[0] != versions:
            history = self.index.history()
            reader = self.log.experts.get(self.log.expert, 0), self.log.sitting
            self._snapshot = (
                versions,
                Snapshot(self.settings, self.folder, self.image_folder, self.pool, history, *reader),
            )
        snapshot = self._snapshot[1]
        if not without:
            return snapshot
        return replace(snapshot, history=snapshot.history.take(~np.isin(snapshot.history.question, list(without))))

    def answers_by_image(self, rows: History) -> dict[int, list[Answer]]:
        """The log's answers behind those answered rows, in order."""
        answers: dict[int, list[Answer]] = defaultdict(list)
        for image, order in zip(rows.image.tolist(), rows.order.tolist(), strict=True):
            answers[image].append(self.log.answers[order - 1])
        return answers

    def is_among_images(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in (self.image_folder, *map(Path, self.settings.more_images)))

    def check_writable(self) -> None:
        if self.refusal:
            raise InputError(f"{self.refusal} Open it again to change it.")

    def change_settings(self, changes: Mapping[str, Any]) -> None:
        """The settings and the event that tells of their change reach the disk together."""
        settings, before = replace(self.settings, **changes), asdict(self.settings)
        changed = {name: [before[name], value] for name, value in asdict(settings).items() if value != before[name]}
        if changed:
            try:
                with self.database.transaction():
                    self.database.save_settings(asdict(settings))
                    self.log.record(Kind.SETTING, value=json.dumps(changed))
            except StorageError:
                self.load()  # The log in memory has run ahead of the disk.
                raise
            self.settings = settings

    def relocate(self, images: Path) -> None:
        settings = replace(self.settings, images=str(images), images_from_study=seen_from(self.folder, images))
        self.database.save_settings(asdict(settings))
        self.settings, self.image_folder = settings, images

"""Adding to a study, and changing its classes. No answer is lost by any of it."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bal_desktop.core.classes import NoClass, checked_classes, spellings
from bal_desktop.core.history import PREDICTION_TYPE
from bal_desktop.core.keys import answer_keys
from bal_desktop.core.scanning import list_images
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import silent
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.renaming import rename_classes
from bal_desktop.tables import read_details, read_groups, read_labels

UNSEEN_CLASS = 1e-3
"""What earlier predictions are taken to have given a class that did not exist."""


class Editing:
    def __init__(self, state: State, after_change: Callable[[], None]) -> None:
        self._state, self._after_change = state, after_change

    def add_class(self, name: str) -> None:
        self._set_classes([*self._state.settings.classes, name], {})

    def rename_class(self, old: str, new: str) -> None:
        self._set_classes([new if name == old else name for name in self._known(old)], {old: new.strip()})

    def merge_classes(self, merged: str, into: str) -> None:
        """Answers and references of the one become the other's. The log keeps each answer as it was given."""
        if merged == into:
            raise InputError("Choose two different classes to merge.")
        self._set_classes([name for name in self._known(merged, into) if name != merged], {merged: into})

    def add_images(self, folder: PathLike | None = None) -> None:
        """From another folder, where they stay; without one, whatever is new in the study's folders."""
        state = self._state
        state.check_writable()
        if folder:
            root = absolute(folder)
            list_images(root, silent)
            if not state.is_among_images(root):
                state.change_settings({"more_images": [*state.settings.more_images, root.as_posix()]})
        state.request_scan()

    def add_references(self, table: PathLike) -> int:
        """Add or correct confirmed diagnoses, and return how many images the table covers."""
        return self._add_classes(FactKind.REFERENCE, table)

    def import_labels(self, table: PathLike) -> int:
        """Labels made elsewhere. They train the model and are not asked, but measure nothing and yield to answers."""
        return self._add_classes(FactKind.IMPORTED, table)

    def add_groups(self, table: PathLike) -> int:
        """Add or correct lesion and patient ids, and return how many images the table covers."""
        state = self._state
        state.check_writable()
        hashes = state.catalogue.hash_by_path()
        ids = read_groups(table, hashes)
        for kind, values in zip((FactKind.LESION, FactKind.GROUP), ids, strict=True):
            state.catalogue.set_facts(kind, [(hashes[path], value) for path, value in values.items()])
        state.database.back_up_now()
        self._after_change()
        return len({hashes[path] for values in ids for path in values})

    def add_columns(self, table: PathLike) -> list[str]:
        """Take a table's columns, such as age and site, in place of any before. `shown_columns` chooses among them."""
        state = self._state
        state.check_writable()
        hashes = state.catalogue.hash_by_path()
        columns = read_details(table, hashes)
        cells = [
            (hashes[path], json.dumps([name, cell]))
            for name, column in columns.items()
            for path, cell in column.items()
        ]
        state.change_settings({"shown_columns": [name for name in state.settings.shown_columns if name in columns]})
        state.catalogue.set_facts(FactKind.DETAIL, cells, for_all=True)
        state.database.back_up_now()
        return list(columns)

    def _add_classes(self, kind: FactKind, table: PathLike) -> int:
        state, file = self._state, absolute(table)
        state.check_writable()
        hashes = state.catalogue.hash_by_path()
        classes: dict[str, str] = {}
        for path, name in read_labels(table, hashes, spellings(state.settings.classes)).items():
            if classes.setdefault(hashes[path], name) != name:
                raise InputError(f"{file.name} gives {path} and an identical file different diagnoses. Keep one.")
        state.catalogue.set_facts(kind, list(classes.items()))
        state.database.back_up_now()
        self._after_change()
        return len(classes)

    def _known(self, *names: str) -> Sequence[str]:
        classes = self._state.settings.classes
        if unknown := set(names) - set(classes):
            raise InputError(f"The study has no class “{min(unknown)}”. It has: {', '.join(classes)}.")
        return classes

    def _set_classes(self, names: Sequence[str], renamed: Mapping[str, str]) -> None:
        state, before = self._state, self._state.settings.classes
        state.check_writable()
        if not all(name.strip() for name in names):
            raise InputError("A class needs a name.")
        classes = checked_classes(names)
        if taken := (set(classes) - set(before)) & set(NoClass) & {answer.value for answer in state.log.answers}:
            raise InputError(f"Some answers are already “{min(taken)}”, meaning no class. Choose another name.")
        into_oc = np.eye(len(classes))[[classes.index(renamed.get(name, name)) for name in before]]

        def converted(prediction: bytes) -> bytes:
            probs_nc = np.frombuffer(prediction, PREDICTION_TYPE).reshape(-1, len(before)) @ into_oc
            return bytes((probs_nc + UNSEEN_CLASS * ~into_oc.any(0)).astype(PREDICTION_TYPE).tobytes())

        try:
            with state.database.transaction():
                rename_classes(state.database, renamed, converted)
                state.log.rename(renamed)
                state.change_settings({"classes": classes} | self._following(classes, renamed))
        finally:
            state.load()
        state.database.back_up_now()
        self._after_change()

    def _following(self, classes: Sequence[str], renamed: Mapping[str, str]) -> dict[str, Any]:
        """The settings that name classes. Every class keeps its key, as the expert's fingers know it."""
        settings = self._state.settings
        kept = {
            name: new
            for name in settings.classes
            if (new := renamed.get(name, name)) == name or new not in settings.classes
        }
        keys = {kept.get(answer, answer): key for answer, key in answer_keys(settings.classes, settings.keys).items()}
        following: dict[str, Any] = {
            "keys": answer_keys(classes, {name: key for name, key in keys.items() if name not in renamed})
        }
        original = {renamed.get(name, name) for name in settings.classes if name not in settings.later_classes}
        following["later_classes"] = [name for name in classes if name not in original]
        if not isinstance(settings.mix, str):
            mix = {
                name: sum(share for old, share in settings.mix.items() if renamed.get(old, old) == name)
                for name in classes
            }
            following["mix"] = mix if all(mix.values()) else "equal"
        if settings.operating_point:
            name, sensitivity = settings.operating_point
            following["operating_point"] = [renamed.get(name, name), sensitivity]
        return following

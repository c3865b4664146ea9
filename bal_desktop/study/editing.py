"""Adding to a study, and changing its classes. No answer is lost by any of it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from bal_desktop.core.classes import NoClass, checked_classes, spellings
from bal_desktop.core.keys import answer_keys
from bal_desktop.core.scanning import list_images
from bal_desktop.core.settings import Settings
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.events import TableAdded
from bal_desktop.study.loop import Loop
from bal_desktop.tables import read_details, read_groups, read_labels


class Editing:
    """The methods of `Study.edit`. Each raises `InputError` for a bad argument, and then changes nothing."""

    def __init__(self, state: State, loop: Loop) -> None:
        self._state = state
        self._loop = loop

    def add_class(self, name: str) -> None:
        """Add a class, which gets the next free key."""
        self._set_classes([*self._state.settings.classes, name], renamed={})

    def rename_class(self, old: str, new: str) -> None:
        """Give a class another name, in its answers and references too."""
        classes = [new if name == old else name for name in self._classes_with(old)]
        self._set_classes(classes, renamed={old: new.strip()})

    def merge_classes(self, merged: str, into: str) -> None:
        """Make the answers and references of one class another's. The log keeps each answer as it was given."""
        if merged == into:
            raise InputError("Choose two different classes to merge.")
        classes = [name for name in self._classes_with(merged, into) if name != merged]
        self._set_classes(classes, renamed={merged: into})

    def add_images(self, folder: PathLike | None = None, *, check: bool = True) -> None:
        """Add the images of another folder, where they stay. Without one, add what is new in the study's folders.

        Leave out the slow `check` of the folder only if `list_images` has just passed it.
        """
        state = self._state
        state.database.check_writable()
        if folder:
            root = absolute(folder)
            if check:
                list_images(root)
            if not state.is_among_images(root):
                # Should all move together, the new folder is looked for from where the first one is now.
                state.relocate(state.image_folder)
                state.change_settings({"more_images": [*state.settings.more_images, root.as_posix()]})
        self._loop.scanner.scan()

    def add_references(self, table: PathLike) -> int:
        """Add or correct confirmed diagnoses, and return how many images the table covers."""
        return self._add_classes(FactKind.REFERENCE, table)

    def import_labels(self, table: PathLike) -> int:
        """Add labels made elsewhere, and return how many images the table covers.

        They train the model and are not asked. They measure nothing, and yield to answers.
        """
        return self._add_classes(FactKind.IMPORTED, table)

    def add_groups(self, table: PathLike) -> int:
        """Add or correct lesion and patient ids, and return how many images the table covers."""
        image_of = self._state.catalogue.image_by_path()
        lesions, groups = read_groups(table, image_of)
        self._save_facts(
            {
                FactKind.LESION: [(image_of[path], lesion) for path, lesion in lesions.items()],
                FactKind.GROUP: [(image_of[path], group) for path, group in groups.items()],
            }
        )
        return len({image_of[path] for path in (*lesions, *groups)})

    def add_columns(self, table: PathLike) -> list[str]:
        """Take a table's columns, such as age and site, in place of any before, and return their names.

        The setting `shown_columns` chooses among them.
        """
        state = self._state
        image_of = state.catalogue.image_by_path()
        columns = read_details(table, image_of)
        cells = [
            (image_of[path], json.dumps([name, cell]))
            for name, column in columns.items()
            for path, cell in column.items()
        ]
        state.change_settings({"shown_columns": [name for name in state.settings.shown_columns if name in columns]})
        self._save_facts({FactKind.METADATA: cells}, for_all=True)
        return list(columns)

    def _add_classes(self, kind: FactKind, table: PathLike) -> int:
        image_of = self._state.catalogue.image_by_path()
        classes: dict[int, str] = {}
        for path, name in read_labels(table, image_of, spellings(self._state.settings.classes)).items():
            if classes.setdefault(image_of[path], name) != name:
                raise InputError(
                    f"{absolute(table).name} gives {path} and an identical file different diagnoses. Keep one."
                )
        self._save_facts({kind: list(classes.items())})
        return len(classes)

    def _save_facts(self, facts: Mapping[FactKind, Sequence[tuple[int, str]]], *, for_all: bool = False) -> None:
        state = self._state
        with state.database.transaction():
            for kind, values in facts.items():
                state.catalogue.set_facts(kind, values, for_all=for_all)
            state.log.record(TableAdded(next(iter(facts))))
        state.database.back_up_now()  # The journal does not hold the facts.
        self._loop.revise()

    def _classes_with(self, *names: str) -> Sequence[str]:
        """Return the study's classes, or raise unless these are among them."""
        classes = self._state.settings.classes
        if unknown := set(names) - set(classes):
            raise InputError(f"The study has no class “{min(unknown)}”. It has: {', '.join(classes)}.")
        return classes

    def _set_classes(self, names: Sequence[str], renamed: Mapping[str, str]) -> None:
        state = self._state
        if not all(name.strip() for name in names):
            raise InputError("A class needs a name.")
        classes = checked_classes(names)
        new_names = set(classes) - set(state.settings.classes)
        if taken := new_names & set(NoClass) & {answer.value for answer in state.log.answers}:
            raise InputError(f"Some answers are already “{min(taken)}”, meaning no class. Choose another name.")
        state.change_settings(_settings_for(state.settings, classes, renamed), renamed)
        self._loop.revise()


def _settings_for(settings: Settings, classes: Sequence[str], renamed: Mapping[str, str]) -> dict[str, Any]:
    """Return the new classes, with every other setting that names a class."""
    new_name = {old: renamed.get(old, old) for old in settings.classes}
    original = {new for old, new in new_name.items() if old not in settings.later_classes}
    changes: dict[str, Any] = {
        "classes": classes,
        "keys": _keys_for(settings, classes, renamed),
        "later_classes": [name for name in classes if name not in original],
    }
    if not isinstance(settings.mix, str):
        mix = dict.fromkeys(classes, 0.0)
        for old, share in settings.mix.items():
            mix[new_name[old]] += share
        changes["mix"] = mix if all(mix.values()) else "pool"
    if settings.operating_point:
        name, sensitivity = settings.operating_point
        changes["operating_point"] = [new_name[name], sensitivity]
    return changes


def _keys_for(settings: Settings, classes: Sequence[str], renamed: Mapping[str, str]) -> dict[str, str]:
    """Keep every class's key, as the expert's fingers know it. Only a class that is merged away gives up its own."""
    chosen = {}
    for answer, key in answer_keys(settings.classes, settings.keys).items():
        new = renamed.get(answer, answer)
        if new == answer or new not in settings.classes:
            chosen[new] = key
    return answer_keys(classes, chosen)

"""Adding to a study, and changing its classes. No answer is lost by any of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bal_desktop.core.classes import NoClass, checked_classes
from bal_desktop.core.keys import answer_keys
from bal_desktop.core.scanning import list_images
from bal_desktop.core.settings import Settings
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.events import TableAdded
from bal_desktop.study.importing import FactChanges, image_files, shown_columns
from bal_desktop.study.loop import Loop
from bal_desktop.tables import ImageFiles, Reading, TableFile, TableReport, Use, read_tables, reports_of, used_for


class Editing:
    """The methods of `Study.edit`. Each raises `InputError` for a bad argument, and then changes nothing."""

    def __init__(self, state: State, loop: Loop) -> None:
        self._state = state
        self._loop = loop
        self.imports: list[TableReport] = []
        """The account of each table that was added since the study was opened, or with which it was just created."""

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
            state.check_not_sent()
            root = absolute(folder)
            if check:
                list_images(root)
            if not state.is_among_images(root):
                # Should all move together, the new folder is looked for from where the first one is now.
                state.relocate(state.image_folder)
                state.change_settings({"more_images": [*state.settings.more_images, root.as_posix()]})
        self._loop.scanner.scan()

    def add_references(self, table: PathLike) -> int:
        """Add confirmed diagnoses, and return how many images the table covers."""
        return self._count_images(self._add(table, Use.REFERENCES).classes)

    def import_labels(self, table: PathLike) -> int:
        """Add labels made elsewhere, and return how many images the table covers.

        They train the model and are not asked. They measure nothing, and yield to answers.
        """
        return self._count_images(self._add(table, Use.LABELS).classes)

    def add_groups(self, table: PathLike) -> int:
        """Add or correct lesion and patient ids, and return how many images the table covers."""
        reading = self._add(table, Use.IDS)
        return self._count_images([*reading.lesions, *reading.groups])

    def add_columns(self, table: PathLike) -> list[str]:
        """Take a table's columns, such as age and site, in place of any before, and return their names.

        The setting `shown_columns` chooses among them.
        """
        return list(self._add(table, Use.COLUMNS).columns)

    def add_tables(
        self, tables: Sequence[TableFile], *, images: PathLike | None = None, progress: Progress = silent
    ) -> list[TableReport]:
        """Add tables, each for its `uses`, and return the account of their rows. All are added, or none.

        `images` is a folder that is added with them, and whose files they may name.
        """
        folder = absolute(images) if images else None
        if folder:
            self._state.check_not_sent()
            list_images(folder, progress)
        readings = self._read([used_for(table) for table in tables], folder, progress)
        if readings:
            self.add_readings(readings)
        if images:
            self.add_images(images, check=False)
        return reports_of(readings)

    def file_lister(self) -> Callable[[Progress], ImageFiles]:
        """Return a function that lists what a table can name. Any thread can call it, while the study goes on."""
        return partial(image_files, self._state.frozen(), None)

    def note_seen(self, paths: Iterable[str]) -> None:
        """Keep files from serving as controls, as they were shown beside their diagnoses."""
        self._state.catalogue.set_facts(FactKind.PREVIEWED, {path: [""] for path in paths})
        self._loop.revise()

    def add_readings(self, readings: Sequence[Reading]) -> None:
        """Save tables that have been read against the files of `file_lister` and the study's present classes."""
        state = self._state
        self._classes_with(*{name for reading in readings for name in reading.classes.values()})
        changes = FactChanges(state.catalogue, readings)
        with state.database.transaction():
            changes.save()
            state.log.record(TableAdded(", ".join(changes.kinds)))
        state.change_settings({"shown_columns": shown_columns(state.settings.shown_columns, readings)})
        state.database.back_up_now()  # The journal does not hold the facts.
        self.imports += reports_of(readings)
        self._loop.revise()
        if state.catalogue.waiting_facts:
            self._loop.scanner.scan()

    def _add(self, table: PathLike, use: Use) -> Reading:
        readings = self._read([used_for(table, use)], None, silent)
        self.add_readings(readings)
        return readings[0]

    def _read(self, tables: Sequence[TableFile], new_folder: Path | None, progress: Progress) -> list[Reading]:
        self._state.database.check_writable()
        if not tables:
            return []
        self._loop.scanner.scan(progress)  # A table goes by the names that the files have now.
        return read_tables(tables, image_files(self._state, new_folder, progress), self._state.settings.classes)

    def _count_images(self, paths: Iterable[str]) -> int:
        image_of = self._state.catalogue.image_by_path()
        return len({image_of.get(path, path) for path in paths})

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
    changes: dict[str, Any] = {
        "classes": classes,
        "keys": _keys_for(settings, classes, renamed),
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

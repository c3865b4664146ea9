"""What tables can name in a study, and turning what they say into its facts."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from bal_desktop.core.scanning import list_pool
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.images import signature
from bal_desktop.lesion_ids import Lesion
from bal_desktop.progress import Progress
from bal_desktop.store.catalogue import Catalogue, FactKind
from bal_desktop.tables import ImageFiles, Reading, Use

_CLASS_FACTS = {Use.REFERENCES: FactKind.REFERENCE, Use.LABELS: FactKind.IMPORTED}


def image_files(state: State, new_folder: Path | None, progress: Progress) -> ImageFiles:
    """Return the study's files, with those that no scan has reached yet and those of a folder that is to be added.

    Raises `InputError` if a file has changed since the last scan, as its name may now be another picture's.
    """
    catalogue = state.catalogue
    more_folders = state.settings.more_folders(state.image_folder)
    if new_folder and not state.is_among_images(new_folder):
        more_folders = [*more_folders, new_folder]
    image_by_path = catalogue.image_by_path()
    for path in image_by_path:
        known = catalogue.files[path].signature
        if known and signature(state.image_folder / path) not in (known, ""):
            raise InputError(
                f"{path} has changed since it was last read. Look for new images, and add the table again."
            )
    listed = list_pool(state.image_folder, more_folders, progress)
    lesions = catalogue.facts_by_path(FactKind.LESION)
    groups = catalogue.facts_by_path(FactKind.PATIENT) | catalogue.facts_by_path(FactKind.GROUP)
    return ImageFiles(
        root=state.image_folder,
        paths=[*image_by_path, *(path for path in listed if path not in catalogue.files)],
        more_roots=more_folders,
        image_by_path=image_by_path,
        image_by_hash=catalogue.image_by_hash(),
        lesions={path: Lesion.from_saved(values[-1]) for path, values in lesions.items()},
        groups={path: values[-1] for path, values in groups.items()},
        progress=progress,
    )


class FactChanges:
    """The facts that files have once some tables are added, gathered so that all are saved together."""

    def __init__(self, catalogue: Catalogue, readings: Sequence[Reading]) -> None:
        self._catalogue = catalogue
        self._values: dict[FactKind, dict[str, list[str]]] = defaultdict(dict)
        self._replaces_all_columns = any(reading.replaces_columns for reading in readings)
        for reading in readings:
            self._add_ids(reading)
            self._add_classes(reading)
            self._add_columns(reading)

    @property
    def kinds(self) -> list[FactKind]:
        """The kinds of fact that change."""
        return [kind for kind, values in self._values.items() if values]

    def save(self) -> None:
        """Write the facts, within the caller's transaction."""
        for kind in self.kinds:
            for_all = kind == FactKind.METADATA and self._replaces_all_columns
            self._catalogue.set_facts(kind, self._values[kind], for_all=for_all)

    def _add_ids(self, reading: Reading) -> None:
        doubtful = self._catalogue.facts_by_path(FactKind.DOUBTFUL_LESION)
        for path, lesion in reading.lesions.items():
            self._values[FactKind.LESION][path] = [lesion.saved()] if lesion else []
            if path in doubtful:
                self._values[FactKind.DOUBTFUL_LESION][path] = []
        for path, group in reading.groups.items():
            self._values[FactKind.GROUP][path] = [group]

    def _add_classes(self, reading: Reading) -> None:
        source = reading.source
        for path in source.revealed:
            self._values[FactKind.PREVIEWED][path] = [""]
        if source.class_use is None:
            return
        kind = _CLASS_FACTS[source.class_use]
        # An image with two classes is in dispute, so an earlier one stays unless this table corrects it.
        earlier = {} if source.corrects else self._so_far(kind)
        for path, name in reading.classes.items():
            self._values[kind][path] = [*earlier.get(path, ()), name]

    def _add_columns(self, reading: Reading) -> None:
        cells = defaultdict(list)
        for name, column in reading.columns.items():
            for path, cell in column.items():
                cells[path].append(json.dumps([name, cell]))
        changed = self._values[FactKind.METADATA]
        earlier = changed if self._replaces_all_columns or not cells else self._so_far(FactKind.METADATA)
        for path, values in cells.items():
            kept = [value for value in earlier.get(path, ()) if json.loads(value)[0] not in reading.columns]
            changed[path] = kept + values

    def _so_far(self, kind: FactKind) -> Mapping[str, list[str]]:
        return self._catalogue.facts_by_path(kind) | self._values[kind]


def shown_columns(before: Sequence[str], readings: Sequence[Reading]) -> list[str]:
    """Return the columns that stand beside a question once these tables are added."""
    shown = list(before)
    for reading in readings:
        if reading.replaces_columns:
            shown = [name for name in shown if name in reading.columns]
        shown += [name for name in reading.shown_columns if name not in shown]
    return shown

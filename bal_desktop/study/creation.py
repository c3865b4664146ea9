"""Starting a study: everything is checked before anything is written."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from bal_desktop.atomic import write_whole
from bal_desktop.core.classes import are_lesions, checked_classes, spellings
from bal_desktop.core.scanning import list_images
from bal_desktop.core.settings import Settings, seen_from, validate_changes
from bal_desktop.errors import InputError, StorageError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress
from bal_desktop.store import events
from bal_desktop.store.access import PRIVATE
from bal_desktop.store.catalogue import FactKind, FactsByPath, write_waiting_facts
from bal_desktop.store.database import Database, is_study
from bal_desktop.store.schema import FILE_NAME
from bal_desktop.store.settings import write_settings
from bal_desktop.tables import read_groups, read_labels


def first_settings(
    folder: Path, images: PathLike, classes: Sequence[str], cache: PathLike | None, chosen: Mapping[str, Any]
) -> Settings:
    """Check what was chosen for a new study in `folder`. A choice of None means the default."""
    root = absolute(images)
    names = checked_classes(classes)
    defaults = Settings(
        classes=names,
        images=str(root),
        images_from_study=seen_from(folder, root),
        cache=str(absolute(cache)) if cache else None,
        turn_repeats=are_lesions(names),
    )
    given = {name: value for name, value in chosen.items() if value is not None}
    return replace(defaults, **validate_changes(defaults, given))


def write_study(
    folder: Path, settings: Settings, *, reference: PathLike | None, groups: PathLike | None, progress: Progress
) -> None:
    """Write a study whose pool is still to be identified, which its first scan does."""
    try:
        _check_free(folder)
        paths = list_images(Path(settings.images), progress)
        facts = _read_facts(paths, settings.classes, reference, groups)
        with closing(Database.blank()) as database:
            with database.transaction() as sql:
                write_settings(sql, asdict(settings))
                write_waiting_facts(sql, facts)
                events.insert_event(sql, events.Event.following(None, events.Created()))
            folder.mkdir(mode=PRIVATE, parents=True, exist_ok=True)
            with suppress(OSError):  # Some shares have no permissions to set.
                folder.chmod(PRIVATE)
            write_whole(folder / FILE_NAME, database.to_bytes())
    except OSError as error:
        raise StorageError(f"Could not create {folder}: {error.strerror}. Choose another place.") from error


def _check_free(folder: Path) -> None:
    if is_study(folder):
        raise InputError(f"{folder} is already a study. Open it, or choose another name.")
    if not folder.exists():
        return
    if not folder.is_dir() or any(not file.name.startswith(".") for file in folder.iterdir()):
        raise InputError(f"{folder} already holds other things. Choose a new or empty folder for the study.")


def _read_facts(
    paths: list[str], classes: Sequence[str], reference: PathLike | None, groups: PathLike | None
) -> FactsByPath:
    columns: dict[FactKind, dict[str, str]] = {}
    if reference:
        columns[FactKind.REFERENCE] = read_labels(reference, paths, spellings(classes))
    if groups:
        columns[FactKind.LESION], columns[FactKind.GROUP] = read_groups(groups, paths)
    facts: dict[str, dict[FactKind, str]] = defaultdict(dict)
    for kind, values in columns.items():
        for path, value in values.items():
            facts[path][kind] = value
    return facts

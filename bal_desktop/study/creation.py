"""Starting a study: everything is checked before anything is written."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from bal_desktop.atomic import write_whole
from bal_desktop.core.classes import checked_classes
from bal_desktop.core.scanning import list_images
from bal_desktop.core.settings import Settings, seen_from, validate_changes
from bal_desktop.diagnoses import are_lesions
from bal_desktop.errors import InputError, StorageError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress
from bal_desktop.store import events
from bal_desktop.store.access import PRIVATE
from bal_desktop.store.catalogue import Catalogue
from bal_desktop.store.database import Database, is_study
from bal_desktop.store.schema import FILE_NAME
from bal_desktop.store.settings import write_settings
from bal_desktop.study.importing import FactChanges, shown_columns
from bal_desktop.tables import ImageFiles, TableFile, TableReport, read_tables, reports_of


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


def write_study(folder: Path, settings: Settings, tables: Sequence[TableFile], progress: Progress) -> list[TableReport]:
    """Write a study, and return the account of its tables. The pool is left for the first scan to identify."""
    try:
        _check_free(folder)
        root = Path(settings.images)
        readings = read_tables(
            tables, ImageFiles(root, list_images(root, progress), progress=progress), settings.classes
        )
        settings = replace(settings, shown_columns=tuple(shown_columns((), readings)))
        with closing(Database.blank()) as database:
            with database.transaction() as sql:
                write_settings(sql, asdict(settings))
                FactChanges(Catalogue(database), readings).save()
                events.insert_event(sql, events.Event.following(None, events.Created()))
            folder.mkdir(mode=PRIVATE, parents=True, exist_ok=True)
            with suppress(OSError):  # Some shares have no permissions to set.
                folder.chmod(PRIVATE)
            write_whole(folder / FILE_NAME, database.to_bytes())
    except OSError as error:
        raise StorageError(f"Could not create {folder}: {error.strerror}. Choose another place.") from error
    return reports_of(readings)


def _check_free(folder: Path) -> None:
    if is_study(folder):
        raise InputError(f"{folder} is already a study. Open it, or choose another name.")
    if not folder.exists():
        return
    if not folder.is_dir() or any(not file.name.startswith(".") for file in folder.iterdir()):
        raise InputError(f"{folder} already holds other things. Choose a new or empty folder for the study.")

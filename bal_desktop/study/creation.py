"""Starting a study: everything is checked before anything is written."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bal_desktop.atomic import write_whole
from bal_desktop.core.classes import are_lesions, checked_classes, spellings
from bal_desktop.core.scanning import list_images
from bal_desktop.core.settings import DEFAULT_EXPERT, Settings, checked_backbone, checked_name, seen_from
from bal_desktop.errors import InputError, StorageError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.registry import DEFAULT_BACKBONE
from bal_desktop.store.access import PRIVATE
from bal_desktop.store.catalogue import FactKind, Facts, save_waiting_facts
from bal_desktop.store.database import Database, is_study
from bal_desktop.store.schema import FILE_NAME
from bal_desktop.tables import read_groups, read_labels


def prepare_study(
    path: PathLike,
    images: PathLike,
    classes: Sequence[str],
    *,
    reference: PathLike | None = None,
    groups: PathLike | None = None,
    cache: PathLike | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Path:
    """Write a study whose pool is still to be identified, which opening it does. `options` are `Settings`."""
    folder, root = absolute(path), absolute(images)
    shared_cache = str(absolute(cache)) if cache else None
    names = checked_classes(classes)
    options["expert"] = checked_name(options.get("expert") or "") or DEFAULT_EXPERT
    options["backbone"] = checked_backbone(options.get("backbone") or DEFAULT_BACKBONE)
    if options.get("turn_repeats") is None:
        options["turn_repeats"] = are_lesions(names)
    settings = Settings(names, str(root), seen_from(folder, root), cache=shared_cache, **options)
    try:
        _check_free(folder)
        facts = _read_facts(list_images(root, progress), settings.classes, reference, groups)
        with closing(Database.blank()) as database:
            database.save_settings(asdict(settings))
            save_waiting_facts(database, facts)
            folder.mkdir(mode=PRIVATE, parents=True, exist_ok=True)
            with suppress(OSError):  # Some shares have no permissions to set.
                folder.chmod(PRIVATE)
            write_whole(folder / FILE_NAME, database.to_bytes())
    except OSError as error:
        raise StorageError(f"Could not create {folder}: {error.strerror}. Choose another place.") from error
    return folder


def _check_free(folder: Path) -> None:
    if is_study(folder):
        raise InputError(f"{folder} is already a study. Open it, or choose another name.")
    if folder.exists() and (not folder.is_dir() or any(not file.name.startswith(".") for file in folder.iterdir())):
        raise InputError(f"{folder} already holds other things. Choose a new or empty folder for the study.")


def _read_facts(paths: list[str], classes: Sequence[str], reference: PathLike | None, groups: PathLike | None) -> Facts:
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

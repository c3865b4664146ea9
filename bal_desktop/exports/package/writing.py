"""Putting a package together."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from bal_desktop.arrays import Bools
from bal_desktop.atomic import MANIFEST, check_folder, whole_folder
from bal_desktop.core.pool import Pool
from bal_desktop.errors import InputError
from bal_desktop.exports.job import Job
from bal_desktop.exports.package.contents import answer_table, image_table
from bal_desktop.exports.package.croissant import describe_package
from bal_desktop.exports.package.pseudonyms import Pseudonyms, write_key
from bal_desktop.exports.package.splits import SHARES, split_groups
from bal_desktop.exports.package.table import Table, dictionary_of
from bal_desktop.exports.publishing import fill_template, render_report, write_model
from bal_desktop.images import write_anonymous
from bal_desktop.progress import Stage
from bal_desktop.reports.flow import size_of
from bal_desktop.tables.writing import write_csv, write_workbook
from bal_desktop.text.methods import class_phrases, size_phrase
from bal_desktop.text.readers import quality_note
from bal_desktop.training.results import Trained

IMAGE_FOLDER = "images"
BURNT_IN = "Text that is burnt into a picture remains, so look through the images before you publish them."


def export_package(job: Job) -> str:
    """Write the package, and its key beside it. Return where the key is, and what the user must still check."""
    job.check_outside_pool()
    check_folder(job.target, "package")
    _check_not_edited(job.target)
    state = job.state
    snapshot = state.snapshot()
    images = job.images_to_copy()
    quality = job.label_quality()
    note = quality_note(quality, job.min_confidence)
    pseudonyms = Pseudonyms(state)
    splits = split_groups(snapshot.pool, snapshot.labels.label, images)
    split_sizes = _split_sizes(snapshot.pool, images, splits)
    size = size_phrase(size_of(snapshot.pool, images))

    with whole_folder(job.target, "package") as folder:

        def write_model_and_report(trained: Trained) -> None:
            (folder / "model").mkdir()
            # The record of the pool would tell whether a picture that is not published was in it.
            write_model(job, trained, folder / "model", with_pool_record=False)
            (folder / "report.html").write_text(render_report(job, trained, split_sizes), "utf-8")

        job.trainer().with_model(snapshot, job.progress, write_model_and_report)
        file_names = _copy_images(job, images, pseudonyms, folder)
        tables = [
            image_table(state, pseudonyms, file_names, splits, quality),
            answer_table(state, pseudonyms, file_names),
        ]
        _write_tables(folder, tables)

        croissant = describe_package(folder, IMAGE_FOLDER, tables, f"{size}, labelled with BAL Desktop. {note}")
        (folder / "croissant.json").write_text(json.dumps(croissant, indent=2), "utf-8")
        values = {"size": size, "classes": class_phrases(state.settings.classes), "note": note, "splits": split_sizes}
        (folder / "README.md").write_text(fill_template("package_readme.md", values), "utf-8")
        # Before the package appears, so that there is never one without its key.
        key = write_key(job.target, state, pseudonyms, file_names)
    return f"The key to its pseudonyms is {key}: keep that in the clinic. {BURNT_IN} {note}"


def _check_not_edited(package: Path) -> None:
    """Refuse to replace an earlier package in which its authors have added a licence, say, or removed an image."""
    if not (package / MANIFEST).exists():
        return
    exported_at = (package / MANIFEST).stat().st_mtime_ns
    if any(part.stat().st_mtime_ns > exported_at for part in package.rglob("*")):
        raise InputError(f"{package} has been edited since it was exported. Choose a new folder.")


def _split_sizes(pool: Pool, images: Bools, splits: Mapping[int, str]) -> list[str]:
    """Say how large each split is."""
    sizes = []
    for name in SHARES:
        groups = [group for group, split in splits.items() if split == name]
        sizes.append(f"{name}, {size_phrase(size_of(pool, images & np.isin(pool.group, groups)))}")
    return sizes


def _copy_images(job: Job, images: Bools, pseudonyms: Pseudonyms, folder: Path) -> dict[int, str]:
    """Write the marked images, and return their paths within the package."""
    pool = job.state.pool
    (folder / IMAGE_FOLDER).mkdir()
    # In the order of the pseudonyms, as the pool's order is that of the original names, and file times would keep it.
    in_order = sorted(np.flatnonzero(images).tolist(), key=pseudonyms.image)
    file_names = {}
    for done, image in enumerate(in_order):
        job.progress(Stage.COPYING, done, len(in_order))
        target = folder / IMAGE_FOLDER / pseudonyms.image(image)
        with job.original_of(image) as original:
            file_names[image] = write_anonymous(original, pool.hashes[image], target).relative_to(folder).as_posix()
    return file_names


def _write_tables(folder: Path, tables: Sequence[Table]) -> None:
    """Write each table and their dictionary as CSV, and all as the sheets of one workbook."""
    sheets = [*tables, dictionary_of(tables)]
    for table in sheets:
        write_csv(folder / table.file_name, table.header, table.cells())
    write_workbook(folder / f"{tables[0].name}.xlsx", {table.name: (table.header, table.cells()) for table in sheets})

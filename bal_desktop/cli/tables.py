"""The options for tables, and for reading one that is ambiguous."""

import argparse
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.tables import TableFile

TABLE_OPTIONS = ("reference", "groups", "labels", "truth", "test_truth")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the tables that a study can start from, and the choices that say how to read a command's tables."""
    parser.add_argument(
        "--reference", type=Path, metavar="CSV", help="table of confirmed diagnoses, or a folder a class"
    )
    parser.add_argument("--groups", type=Path, metavar="CSV", help="table with lesion_id or patient_id")
    choices = parser.add_argument_group("ambiguous tables", "A column goes by its name, or its number from 1.")
    add = choices.add_argument
    add("--image-column", metavar="COLUMN", help="the file names")
    add("--label-column", metavar="COLUMN", help="the classes; or “one-hot”")
    add("--lesion-column", metavar="COLUMN", help="ids whose images share a label")
    add("--group-column", metavar="COLUMN", help="ids that only group, such as the patient")
    add("--map", nargs="+", action="extend", default=[], metavar="VALUE=CLASS", help="without a class: leave it out")
    add("--skip-ambiguous", action="store_true", help="leave out images with two values, and names that fit two files")


def attach_choices(options: argparse.Namespace) -> None:
    """Replace the path of each table in `options` with a `TableFile` that carries the choices."""
    mapping = _parse_mapping(options.map)
    for name in TABLE_OPTIONS:
        path = getattr(options, name, None)
        if path:
            table = TableFile(
                path,
                image_column=options.image_column,
                label_column=options.label_column,
                lesion_column=options.lesion_column,
                group_column=options.group_column,
                mapping=mapping,
                skip_ambiguous=options.skip_ambiguous,
            )
            setattr(options, name, table)


def _parse_mapping(words: list[str]) -> dict[str, str]:
    mapping = {}
    for word in words:
        value, _, name = word.rpartition("=")
        if not value:
            raise InputError("Write each mapping as VALUE=CLASS, such as --map 0=benign 1=malignant.")
        mapping[value] = name.strip()
    return mapping

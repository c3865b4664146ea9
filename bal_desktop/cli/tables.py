"""The options for tables, and for reading one that is ambiguous."""

import argparse
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.tables import DoubtfulIds, TableFile

TABLE_OPTIONS = ("reference", "groups", "labels", "truth", "test_truth", "columns")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the tables that a study can start from, and the choices that say how to read a command's tables."""
    parser.add_argument(
        "--reference", type=Path, metavar="CSV", help="table of confirmed diagnoses, or a folder a class"
    )
    parser.add_argument("--groups", type=Path, metavar="CSV", help="table with lesion_id or patient_id")
    add_choices(parser)


def add_choices(parser: argparse.ArgumentParser) -> None:
    """Add the choices that say how to read a command's tables."""
    choices = parser.add_argument_group("ambiguous tables", "A column goes by its name, or its number from 1.")
    add = choices.add_argument
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--encoding", metavar="NAME", help="of a text file, such as cp1250")
    add("--image-column", action="append", metavar="COLUMN", help="the file names or lesions; once for each view")
    add("--folder-column", metavar="COLUMN", help="the folder of each row's files, such as the patient's")
    add("--within", type=Path, metavar="FOLDER", help="the folder of images that the tables are about")
    add("--match-names", action="store_true", help="go by names even where the files' content is known to differ")
    add("--label-column", metavar="COLUMN", help="the classes; or “one-hot”")
    add("--map", nargs="+", action="extend", default=[], metavar="VALUE=CLASS", help="without a class: leave it out")
    add("--lesion-column", metavar="COLUMN", help="ids whose images share a label; or “folder”")
    add("--group-column", metavar="COLUMN", help="ids that only group, such as the patient; or “folder”")
    add("--doubtful-ids", choices=[choice.value for choice in DoubtfulIds], help="for ids that may not be lesions")
    add("--skip-ambiguous", action="store_true", help="leave out images with two values, and names that fit two files")
    add("--corrects", action="store_true", help="replace the diagnoses of earlier tables, and do not dispute them")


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
                sheet=options.sheet,
                encoding=options.encoding,
                within=options.within,
                folder_column=options.folder_column,
                match_names=options.match_names,
                doubtful_ids=options.doubtful_ids,
                corrects=options.corrects,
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

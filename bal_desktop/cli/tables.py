"""The options for tables that have more than one reading."""

import argparse
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.tables import TableFile

TABLES = ("reference", "groups", "labels", "truth", "test_truth")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reference", type=Path, metavar="CSV", help="table of confirmed diagnoses, or a folder a class"
    )
    parser.add_argument("--groups", type=Path, metavar="CSV", help="table with lesion_id or patient_id")
    add = parser.add_argument_group("ambiguous tables", "A column goes by its name, or its number from 1.").add_argument
    for kind, holds in (
        ("image", "the file names"),
        ("label", "the classes; or “one-hot”"),
        ("lesion", "ids whose images share a label"),
        ("group", "ids that only group, such as the patient"),
    ):
        add(f"--{kind}-column", metavar="COLUMN", help=holds)
    add("--map", nargs="+", action="extend", default=[], metavar="VALUE=CLASS", help="without a class: leave it out")
    add("--skip-ambiguous", action="store_true", help="leave out images with two values, and names that fit two files")


def attach_choices(options: argparse.Namespace) -> None:
    """Every table of the command gets them."""
    pairs = [word.rpartition("=") for word in options.map]
    if not all(value and sign for value, sign, _ in pairs):
        raise InputError("Write each mapping as VALUE=CLASS, such as --map 0=benign 1=malignant.")
    choices = {
        name: value for name, value in vars(options).items() if name.endswith("_column") or name == "skip_ambiguous"
    }
    for name in TABLES:
        if file := getattr(options, name, None):
            setattr(options, name, TableFile(file, mapping={value: to.strip() for value, _, to in pairs}, **choices))

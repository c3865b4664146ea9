"""Real readers' votes, from which a simulated expert takes one answer an image."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from bal_desktop.core.classes import NoClass
from bal_desktop.diagnoses import ClassMatcher, are_lesions
from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike
from bal_desktop.spelling import plain
from bal_desktop.tables import ImageFiles, Use, read_table

Votes = Mapping[str, Counter[str]]
"""By image, how many readers gave each answer."""


def read_votes(table: PathLike, files: ImageFiles, classes: Sequence[str]) -> Votes:
    """Read a table with a row for each image and a column of counts for each class.

    Votes for a known diagnosis that is none of the classes count as "other". Raises `InputError` for any other
    column, for a class without a column, and for a cell that is not a count.
    """
    name = Path(table).name
    columns = read_table(table, files, classes, Use.COLUMNS).columns
    answers = {column: _answer_of(column, classes, name) for column in columns}
    missing = [answer for answer in classes if answer not in answers.values()]
    if missing:
        raise InputError(f"{name} has no column of votes for “{missing[0]}”. It needs one for each class.")

    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for column, cells in columns.items():
        for path, cell in cells.items():
            if not cell.isdecimal():
                raise InputError(f"{name} gives {path} “{cell}” votes for {column}. Give a whole number from 0.")
            votes[path][answers[column]] += int(cell)
    return dict(votes)


def draw_votes(votes: Votes, paths: Collection[str], seed: int) -> dict[str, str]:
    """Draw one vote for each image. An image without votes gets "can't tell".

    A draw depends only on the seed, the image's path and its votes, so it is the same in any pool that has the image.
    """
    drawn = {}
    for path in paths:
        counts = votes.get(path, Counter())
        if not counts.total():
            drawn[path] = NoClass.UNSURE.value
            continue
        answers = sorted(counts)
        shares = [counts[answer] / counts.total() for answer in answers]
        random = np.random.default_rng([seed, zlib.crc32(ascii(path).encode())])
        drawn[path] = answers[random.choice(len(answers), p=shares)]
    return drawn


def _answer_of(column: str, classes: Sequence[str], table_name: str) -> str:
    """Return the answer that a column's votes stand for."""
    matcher = ClassMatcher(classes)
    name = matcher.class_of(column)
    if name is not None:
        return name
    if plain(column) == NoClass.OTHER or are_lesions([column]):
        return matcher.synonym_of(NoClass.OTHER) or NoClass.OTHER.value
    raise InputError(f"The column “{column}” of {table_name} is no class. Keep only the images and their votes.")

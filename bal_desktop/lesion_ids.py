"""Judging whether an id behaves like a lesion's, before it may copy a label from one image to another.

Throughout, ids are `folded`, and go by the path of their image.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple, Self

MAX_VIEWS = 8
"""An id on more images is more likely a patient's, or a number that each patient's first lesion has."""

_COUNTER = re.compile(r"\D{0,8}\d{1,4}|[a-z]")
_SMALL_COUNTER = re.compile(r"\D{0,8}0?\d{1,2}|[a-z]")
_BARE = re.compile(r"\d+|[a-z]")
_PLACEHOLDER = re.compile(r"0+|9{3,}|-\d+")
_PHRASE = re.compile(r"[^\W\d]{2,} [^/]* [^\W\d]{2,}")
# Spreadsheets show long numbers as powers of ten, and keep only 15 digits of them.
_ROUNDED = re.compile(r"\d([.,]\d+)?e\+\d+|\d{15}0+")


class Lesion(NamedTuple):
    """A lesion's id, and where it holds."""

    scope: str
    """The patient or the table within which the id is unique, or "" for the whole study."""
    id: str

    @classmethod
    def from_saved(cls, value: str) -> Self:
        """Make a lesion from what `saved` returned."""
        if value.startswith('["'):
            with suppress(ValueError, TypeError):
                return cls(*json.loads(value))
        return cls("", value)

    def saved(self) -> str:
        """Return the text that a study keeps."""
        return json.dumps(self) if self.scope else self.id


def is_counter(lesion_id: str) -> bool:
    """Tell whether an id is one such as 7 or L7, which another patient or another table may well use too."""
    return bool(_COUNTER.fullmatch(lesion_id))


def paths_by_lesion(lesions: Mapping[str, Lesion]) -> dict[Lesion, list[str]]:
    """Return the images of each lesion."""
    paths = defaultdict(list)
    for path, lesion in lesions.items():
        paths[lesion].append(path)
    return dict(paths)


def split_by_patient(lesions: Mapping[str, Lesion], patients: Mapping[str, str]) -> dict[str, Lesion]:
    """Make a lesion for each patient of an id that several have. Its images without a patient then have no lesion."""
    split = {}
    for lesion, paths in paths_by_lesion(lesions).items():
        own_patients = {path: patients[path] for path in paths if path in patients}
        if len(set(own_patients.values())) > 1:
            split.update({path: Lesion(patient, lesion.id) for path, patient in own_patients.items()})
        else:
            split.update(dict.fromkeys(paths, lesion))
    return split


def doubts(lesions: Mapping[str, Lesion], patients: Mapping[str, str]) -> dict[Lesion, str]:
    """Return the ids that join images and may not be lesions, each with the rest of a sentence that says why."""
    shared = {lesion: paths for lesion, paths in paths_by_lesion(lesions).items() if len(paths) > 1}
    count_up = _count_up(lesions)
    found = {}
    for lesion, paths in shared.items():
        reason = "" if count_up and lesion == Lesion("", "0") and len(paths) <= MAX_VIEWS else _own_doubt(lesion, paths)
        if reason:
            found[lesion] = reason

    # Whether numbers begin again with each patient shows in the column as a whole.
    without_patient = {lesion.id for path, lesion in lesions.items() if path not in patients}
    counters = [lesion for lesion, paths in shared.items() if is_counter(lesion.id) and paths[0] not in patients]
    all_small = all(_SMALL_COUNTER.fullmatch(lesion_id) for lesion_id in without_patient if is_counter(lesion_id))
    crowded = [lesion for lesion in counters if len(shared[lesion]) > MAX_VIEWS and not _is_placeholder(lesion.id)]
    bare = not count_up and all(_BARE.fullmatch(lesion.id) for lesion in counters)
    scattered = any(_folder_count(shared[lesion]) > 1 for lesion in counters)
    spread = bool(counters) and all_small and _is_spread(max((shared[lesion] for lesion in counters), key=len), lesions)
    if len(crowded) > 1 or (all_small and (crowded or bare or scattered or spread)):
        for lesion in counters:
            found.setdefault(lesion, "may be a number that begins again with each patient")
    return found


def _count_up(lesions: Mapping[str, Lesion]) -> bool:
    """Tell whether the ids are numbers that rise with the files' names, as when one list counts all lesions.

    Numbers that begin again with each patient fall back, and the first of them is the commonest.
    """
    if not all(lesion.id.isdecimal() and is_counter(lesion.id) for lesion in lesions.values()):
        return False
    numbers = [int(lesions[path].id) for path in sorted(lesions, key=_natural_order)]
    counts = list(Counter(numbers).values())
    return len(counts) >= 3 and counts[0] <= max(counts[1:]) and numbers == sorted(numbers)


def _is_spread(views: list[str], paths: Iterable[str]) -> bool:
    """Tell whether three or more files have others between them, which views taken in a row do not."""
    first, *_, last = sorted(map(_natural_order, views))
    return len(views) >= 3 and sum(first <= _natural_order(path) <= last for path in paths) > len(views)


def _natural_order(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)


def _own_doubt(lesion: Lesion, paths: list[str]) -> str:
    if _ROUNDED.fullmatch(lesion.id):
        return "is a long number that a spreadsheet has rounded"
    if _is_placeholder(lesion.id):
        return "looks like a placeholder or a description"
    if _ROUNDED.fullmatch(lesion.scope) or _PLACEHOLDER.fullmatch(lesion.scope):
        return f"is unique only within a patient, and “{lesion.scope}” may stand for several"
    if len(paths) > MAX_VIEWS:
        return "is on more images than a lesion usually has"
    return ""


def _is_placeholder(lesion_id: str) -> bool:
    is_word = len(lesion_id) > 1 and not any(character.isdigit() for character in lesion_id)
    is_phrase = bool(_PHRASE.fullmatch(lesion_id))
    return is_word or is_phrase or not any(map(str.isalnum, lesion_id)) or bool(_PLACEHOLDER.fullmatch(lesion_id))


def _folder_count(paths: list[str]) -> int:
    return len({path.rpartition("/")[0] for path in paths})

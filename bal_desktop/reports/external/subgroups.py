"""Dividing cases by the values in a column, such as age, site or skin tone. The outcomes play no part in it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from bal_desktop.arrays import Bools
from bal_desktop.spelling import folded

MAX_NUMBERS = 10
"""More different numbers than this are measurements, which get bands. Fewer are grades, such as skin tones."""
BANDS = 4
MAX_VALUES = 16
NOT_GIVEN = "(not given)"
MIXED = "(views differ)"
RARER = "(rarer values)"

_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")


def subgroups(cells: Sequence[Collection[str]]) -> dict[str, Bools]:
    """Return a mask of the cases for each subgroup, by its title, from the cells that each case's images have."""
    # The spellings of one value go by the commonest.
    spelling: dict[str, str] = {}
    for cell, _ in Counter(cell for own in cells for cell in own).most_common():
        spelling.setdefault(folded(cell), cell)
    values = [{spelling[folded(cell)] for cell in own} for own in cells]

    title_of = _titles(Counter(value for own in values for value in own))
    title_n = np.array([_only({title_of[value] for value in own}) for own in values])
    masks = {title: title_n == title for title in (*title_of.values(), MIXED, NOT_GIVEN)}
    return {title: mask for title, mask in masks.items() if mask.any()}


def _only(titles: set[str]) -> str:
    if len(titles) > 1:
        return MIXED
    return titles.pop() if titles else NOT_GIVEN


def _titles(counts: Counter[str]) -> dict[str, str]:
    """Return the title of each value's subgroup, in the order in which the subgroups are shown."""
    numbers = sorted(filter(_NUMBER.fullmatch, counts), key=_number)
    words = sorted(counts.keys() - set(numbers), key=folded)
    titles = _bands(numbers, counts) if len(numbers) > MAX_NUMBERS else {number: number for number in numbers}
    common = sorted(words, key=lambda word: -counts[word])[:MAX_VALUES]
    titles |= {word: word for word in words if word in common}
    return titles | {word: RARER for word in words if word not in common}


def _bands(numbers: list[str], counts: Counter[str]) -> dict[str, str]:
    """Divide rising numbers into bands of about equally many cases, each named by its lowest and its highest."""
    values = np.array([_number(number) for number in numbers])
    every = np.repeat(values, [counts[number] for number in numbers])
    edges = np.quantile(every, np.arange(1, BANDS) / BANDS, method="lower")
    band_of = np.searchsorted(edges, values)
    titles: dict[str, str] = {}
    for band in np.unique(band_of):
        own = [numbers[index] for index in np.flatnonzero(band_of == band)]
        titles |= dict.fromkeys(own, f"{own[0]} to {own[-1]}" if len(own) > 1 else own[0])
    return titles


def _number(text: str) -> float:
    return float(text.replace(",", "."))

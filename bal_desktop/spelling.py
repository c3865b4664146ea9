"""Comparing words and numbers however people type them."""

import re
import unicodedata

_DECIMAL = re.compile(r"-?[0-9]{1,9}([.,]00?|([.,][0-9]+)?e[+-][0-9]{1,2})")
# Spaces, underscores, apostrophes, a hyphen within a word, and a final full stop.
_PUNCTUATION = re.compile(r"[\s_'’]|(?<=\w)-(?=\w)|\.$")
_NO_VALUE = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "missing"}


def folded(text: str) -> str:
    """Return text without its case, its Unicode variants and the space around it."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def plain(text: str) -> str:
    """Return a word without its case, spacing and punctuation. Signs that tell classes apart, as in HER2+, stay."""
    return _PUNCTUATION.sub("", folded(text))


def without_decimals(text: str) -> str:
    """Write a whole number as such: 1.0, 1,00 and 1.00E+00 are all 1. Anything else stays as it is, 1,000 too."""
    number = folded(text)
    if not _DECIMAL.fullmatch(number):
        return text
    value = float(number.replace(",", "."))
    return str(int(value)) if value.is_integer() else text


def word_key(text: str) -> str:
    """Return what all spellings of a word or a whole number have in common."""
    return plain(without_decimals(text))


def writable(text: str) -> str:
    """Return free text without the space around it, and without any half of a character, which no file could hold."""
    return text.strip().encode(errors="replace").decode()


def is_blank(text: str) -> bool:
    """Tell whether a text is empty or a placeholder such as "N/A"."""
    return folded(text) in _NO_VALUE

"""What the values in a table mean, by the study's classes and the user's mapping."""

import re
from collections.abc import Mapping, Sequence

from bal_desktop.diagnoses import ClassMatcher, is_diagnosis
from bal_desktop.errors import InputError
from bal_desktop.spelling import is_blank, word_key

REDCAP_CHOICE = re.compile(r"(?P<title>.*?) ?\(choice=(?P<choice>.*)\)|(?P<name>\w+?)___(?P<code>\w+)")
"""The column of one box of a field of check boxes, by its title and its choice, or by its name and its code."""


class Meanings:
    """Gives each value its class, or "" if it is to be left out, or None if the user must say."""

    def __init__(self, classes: Sequence[str], mapping: Mapping[str, str]) -> None:
        """Raise `InputError` if the mapping leads to something that is not a class."""
        self.classes = classes
        self._matcher = ClassMatcher(classes)
        self._mapped: dict[str, str] = {}
        self._known: dict[str, str | None] = {}
        for value, target in mapping.items():
            name = self._matcher.synonym_of(target) if target else ""
            if name is None:
                raise InputError(f"The mapping leads to “{target}”, which is not a class ({', '.join(classes)}).")
            self._mapped[word_key(value)] = name

    def of(self, value: str) -> str | None:
        """Return what a value means."""
        if value not in self._known:
            self._known[value] = self._look_up(value)
        return self._known[value]

    def is_class_name(self, value: str) -> bool:
        """Tell whether a value is the very name of a class, and more than a code that any column may have."""
        return value in self.classes and len(value) > 1 and not value.isdecimal()

    def deciding_level(self, levels: Sequence[str]) -> str:
        """Return the one of a row's levels, given from coarse to fine, that decides its class.

        A coarser level stands in only where no class could lie between it and the finest, and where the finer ones are
        dates or numbers: a folder such as "to check" may take back what the one above it says.
        """
        finest_first = [level for level in reversed(levels) if not is_blank(level)]
        with_meaning = [level for level in finest_first if self.of(level) is not None]
        if not with_meaning:
            return next(filter(is_diagnosis, finest_first), finest_first[0] if finest_first else "")

        level, *coarser = with_meaning
        finer = finest_first[: finest_first.index(level)]
        name = self.of(level)
        if finer and name and word_key(level) not in self._mapped:
            worded = [other for other in finer if is_diagnosis(other) or not re.search(r"\d", other)]
            doubtful = finer if self._matcher.has_finer_class(name) else worded
            if doubtful:
                return doubtful[0]
        for other in coarser:
            other_name = self.of(other)
            if other_name and name and other_name != name and not self._may_hold(other, other_name, name):
                return f"{other} / {level}"
        return level

    def _may_hold(self, coarse_value: str, coarse_class: str, fine_class: str) -> bool:
        return word_key(coarse_value) in self._mapped or self._matcher.may_lie_within(fine_class, coarse_class)

    def _look_up(self, value: str) -> str | None:
        if word_key(value) in self._mapped:
            return self._mapped[word_key(value)]
        name = self._matcher.class_of(value)
        if name is not None:
            return name
        if is_blank(value):
            return ""
        redcap = REDCAP_CHOICE.fullmatch(value)
        if not redcap or (redcap["code"] or "").isdecimal():
            return None
        return self._look_up(redcap["choice"] or redcap["code"] or "")

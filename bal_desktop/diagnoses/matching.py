"""Finding the class of a study to which a diagnosis belongs."""

from collections import defaultdict
from collections.abc import Sequence

from bal_desktop.diagnoses.hierarchy import Diagnosis, named, words_of
from bal_desktop.diagnoses.presets import covered_by, preset_class
from bal_desktop.spelling import word_key

_FOR_THE_REST = {"other", "others", "rest", "unk", "unknown", "unsure", "unusable", "normal"}
"""Classes that are no diagnosis, and so cannot be a finer one."""


class ClassMatcher:
    """Gives a diagnosis to the finest class that covers it, and to none where it could belong to several."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = tuple(classes)
        self._by_spelling = {word_key(name): name for name in classes}
        self._by_diagnosis: dict[Diagnosis, str] = {}
        """The classes that go by the name of a diagnosis."""
        self._covering: dict[Diagnosis, set[str]] = defaultdict(set)
        self._within: dict[Diagnosis, set[str]] = defaultdict(set)
        """The classes that cover a part of each diagnosis."""
        self._unknown: list[str] = []
        for name in classes:
            self._add(name)

    def synonym_of(self, text: str) -> str | None:
        """Return the class of which a text is just another name, such as "mel" for "Melanoma, NOS"."""
        if word_key(text) in self._by_spelling:
            return self._by_spelling[word_key(text)]
        diagnosis = named(text)
        return self._by_diagnosis.get(diagnosis) if diagnosis else None

    def class_of(self, text: str) -> str | None:
        """Return the class to which a diagnosis belongs, or None if that is unknown or in doubt."""
        synonym = self.synonym_of(text)
        if synonym is not None:
            return synonym
        classes = {self._class_covering(diagnosis) for diagnosis in covered_by(text, self.classes)}
        return classes.pop() if len(classes) == 1 else None

    def has_finer_class(self, name: str) -> bool:
        """Return whether another class may take some of this one's diagnoses, as "melanoma" does from "malignant"."""
        covered = covered_by(name, self.classes)
        return any(self._within[diagnosis] - {name} or self._may_hide_a_class(diagnosis) for diagnosis in covered)

    def may_lie_within(self, fine: str, coarse: str) -> bool:
        """Return whether the diagnoses of one class are a part of another's, as "melanoma" is of "malignant"."""
        above = {coarser for diagnosis in covered_by(fine, self.classes) for coarser in diagnosis.lineage}
        return not above.isdisjoint(covered_by(coarse, self.classes))

    def _add(self, name: str) -> None:
        preset = preset_class(name, self.classes)
        spellings = [name, preset.code, preset.title] if preset else [name]
        for spelling in spellings:
            self._by_spelling.setdefault(word_key(spelling), name)
            diagnosis = named(spelling)
            if diagnosis:
                self._by_diagnosis.setdefault(diagnosis, name)

        covered = covered_by(name, self.classes)
        if not covered and word_key(name) not in _FOR_THE_REST:
            self._unknown.append(name)
        for diagnosis in covered:
            self._covering[diagnosis].add(name)
            for coarser in diagnosis.lineage[1:]:
                self._within[coarser].add(name)

    def _class_covering(self, diagnosis: Diagnosis) -> str | None:
        nearest = next((coarser for coarser in diagnosis.lineage if coarser in self._covering), None)
        if nearest is None or self._may_hide_a_class(nearest):
            return None
        possible = self._covering[nearest] | self._within[diagnosis]
        return next(iter(possible)) if len(possible) == 1 else None

    def _may_hide_a_class(self, diagnosis: Diagnosis) -> bool:
        """Return whether a class of an unknown name may be a part of a diagnosis, as "thin melanoma" is."""
        if diagnosis.parent is None:
            return bool(self._unknown)
        return any(words_of(name) & words_of(diagnosis.name) for name in self._unknown)

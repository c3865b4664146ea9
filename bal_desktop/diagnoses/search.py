"""Finding diagnoses of the hierarchy while their name is being typed."""

from collections.abc import Sequence
from typing import NamedTuple

from bal_desktop.diagnoses.hierarchy import Diagnosis, by_words, words_of
from bal_desktop.diagnoses.matching import ClassMatcher

MOST_FOUND = 50


class Found(NamedTuple):
    """A diagnosis, and the study's class that covers it, if one does."""

    name: str
    covering_class: str | None


def search_diagnoses(typed: str, classes: Sequence[str]) -> list[Found]:
    """Return the diagnoses with a word that starts with each typed one. The shortest names come first."""
    beginnings = words_of(typed)
    distances: dict[Diagnosis, tuple[int, int]] = {}
    for words, diagnosis in by_words().items():
        if beginnings and all(any(word.startswith(start) for word in words) for start in beginnings):
            distance = len(words), len(words - beginnings)
            distances[diagnosis] = min(distance, distances.get(diagnosis, distance))
    best_first = sorted(distances, key=lambda diagnosis: (distances[diagnosis], diagnosis.name))[:MOST_FOUND]
    matcher = ClassMatcher(classes)
    return [Found(diagnosis.name, matcher.class_of(diagnosis.name)) for diagnosis in best_first]

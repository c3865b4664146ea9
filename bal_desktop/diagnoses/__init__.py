"""What a diagnosis is called, where it lies in the ISIC Archive's hierarchy, and which of a study's classes has it."""

from bal_desktop.diagnoses.hierarchy import is_diagnosis
from bal_desktop.diagnoses.matching import ClassMatcher
from bal_desktop.diagnoses.presets import are_lesions, definition, full_name, is_malignant, presets, short_name
from bal_desktop.diagnoses.search import search_diagnoses

__all__ = [
    "ClassMatcher",
    "are_lesions",
    "definition",
    "full_name",
    "is_diagnosis",
    "is_malignant",
    "presets",
    "search_diagnoses",
    "short_name",
]

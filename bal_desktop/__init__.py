"""Bayesian active learning for one expert and a folder of images. Importing it loads neither Qt nor torch."""

from importlib import import_module
from types import ModuleType

from bal_desktop.errors import BalError
from bal_desktop.study import Field, Question, Study
from bal_desktop.tables import TableFile

__all__ = ["BalError", "Field", "Question", "Study", "TableFile"]


def __getattr__(name: str) -> ModuleType:
    """Import `bal_desktop.acquisition` on first use, as it loads torch."""
    if name != "acquisition":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("bal_desktop.acquisition")

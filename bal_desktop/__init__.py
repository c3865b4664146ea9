"""Bayesian active learning for one expert and a folder of images. Importing it loads neither Qt nor torch."""

from importlib import import_module
from types import ModuleType

from bal_desktop.errors import BalError
from bal_desktop.study import Question, Study
from bal_desktop.tables import TableFile

__all__ = ["BalError", "Question", "Study", "TableFile"]


def __getattr__(name: str) -> ModuleType:
    if name != "acquisition":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")  # On first use, as it loads torch.

"""Bayesian active learning for one expert and a folder of images. Importing it loads neither Qt nor torch."""

from bal_desktop.errors import BalError
from bal_desktop.study import Question, Study

__all__ = ["BalError", "Question", "Study"]

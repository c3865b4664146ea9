"""Measures of a classifier, with 95% intervals that count groups of images instead of images."""

from bal_desktop.evaluation.accuracy import MIN_CASES, Accuracy, balanced_accuracy, balanced_accuracy_score
from bal_desktop.evaluation.intervals import Estimate, proportion

__all__ = ["MIN_CASES", "Accuracy", "Estimate", "balanced_accuracy", "balanced_accuracy_score", "proportion"]

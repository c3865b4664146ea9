"""Metrics with intervals."""

from bal_desktop.evaluation.accuracy import MIN_CASES, Accuracy, balanced_accuracy
from bal_desktop.evaluation.intervals import Estimate, proportion

__all__ = ["MIN_CASES", "Accuracy", "Estimate", "balanced_accuracy", "proportion"]

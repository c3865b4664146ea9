"""Plots for files, reports and pages. They need no window, and can be drawn on any thread."""

from bal_desktop.figures.curves import learning_curves
from bal_desktop.figures.style import rendered

__all__ = ["learning_curves", "rendered"]

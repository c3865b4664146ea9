"""Colours for the map."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from bal_desktop.gui import theme
from bal_desktop.reports.inspection import SCORES, Inspection

BY_CLASS = ("Predicted class", "Label")
COLOURINGS = (*BY_CLASS, *list(SCORES)[:2])
RAMP = ("#3b528b", "#2c728e", "#21918c", "#5ec962", "#fde725")
"""The brighter part of viridis, which shows on a dark ground."""


def colours(seen: Inspection, colouring: str) -> tuple[NDArray[np.uint32], Sequence[tuple[str, str]]]:
    """One for each image, and a legend."""
    if colouring in BY_CLASS:
        index_n = seen.predicted if colouring == BY_CLASS[0] else seen.label
        legend = [(theme.class_colour(index), name) for index, name in enumerate(seen.classes)]
    else:
        values = SCORES[colouring](seen)
        step = np.nanmax(values, initial=1e-9) / len(RAMP)
        index_n = np.nan_to_num(values / step, nan=-1).astype(int).clip(-1, len(RAMP) - 1)
        legend = [(colour, f"{index * step:.2f}+ bits") for index, colour in enumerate(RAMP)]
    palette = np.array([QColor(colour).rgb() for colour, _ in (*legend, (theme.LINE, ""))], np.uint32)
    return palette[index_n], legend

"""The colours of the dots on the map."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from bal_desktop.gui import theme
from bal_desktop.study import Inspection, Order, Score, sort_values

COLOURINGS = (Order.PREDICTED, Order.LABEL, Score.ENTROPY, Score.BALD)
RAMP = ("#3b528b", "#2c728e", "#21918c", "#5ec962", "#fde725")
"""The brighter part of viridis, which shows on a dark ground."""


class Colours(NamedTuple):
    """A colour for each image, and what the colours mean."""

    rgb_n: NDArray[np.uint32]
    legend: list[tuple[str, str]]
    """Each colour with its meaning."""


def colours_by(inspection: Inspection, key: Order | Score) -> Colours:
    """Colour the images by one of `COLOURINGS`. An image that has no such value is grey."""
    values_n = sort_values(inspection, key)
    if isinstance(key, Order):
        legend = [(theme.class_colour(index), name) for index, name in enumerate(inspection.classes)]
    else:
        step = np.nanmax(values_n, initial=1e-9) / len(RAMP)
        legend = [(colour, f"{index * step:.2f}+ nats") for index, colour in enumerate(RAMP)]
        values_n = (values_n / step).clip(0, len(RAMP) - 1)

    palette = [QColor(colour).rgb() for colour, _ in legend]
    palette.append(QColor(theme.LINE).rgb())
    index_n = np.nan_to_num(values_n, nan=len(legend)).astype(int)
    return Colours(np.array(palette, np.uint32)[index_n], legend)

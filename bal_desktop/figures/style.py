"""What all figures share."""

import io
import threading
import warnings

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7f7f7f", "#b8ab00")
"""After Okabe and Ito, whose colours colour-blind readers can tell apart."""
DASHES = ("-", "--", ":", "-.")
_ONE_AT_A_TIME = threading.Lock()


def canvas(across: str, up: str, size: tuple[float, float] = (6.4, 4.4)) -> tuple[Figure, Axes]:
    figure = Figure(size, layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure, axes


def pen(index: int) -> tuple[str, str]:
    """A colour and a line style."""
    return COLOURS[index % len(COLOURS)], DASHES[index // len(COLOURS) % len(DASHES)]


def literal(text: str) -> str:
    """A user's text, which matplotlib would otherwise read as a formula or leave out of a legend."""
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def recolour(figure: Figure, background: str, ink: str) -> Figure:
    """For a dark window."""
    figure.set_facecolor(background)
    for axes in figure.axes:
        axes.set_facecolor(background)
        axes.tick_params(colors=ink)
        axes.spines[:].set_color(ink)
    for text in figure.findobj(Text):
        text.set_color(ink)
    return figure


def rendered(figure: Figure, kind: str, dpi: float = 150) -> bytes:
    """As "png" or "svg"."""
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        figure.savefig(
            content := io.BytesIO(),
            format=kind,
            dpi=dpi,
            metadata={"Date": None, "Creator": None} if kind == "svg" else None,
        )
    return content.getvalue()

"""The colours, axes and rendering that all figures share."""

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
_RENDER_LOCK = threading.Lock()


def canvas(x_label: str, y_label: str, size: tuple[float, float] = (6.4, 4.4)) -> tuple[Figure, Axes]:
    """Make a figure of `size` inches with one pair of axes, whose y axis shows shares as percentages."""
    figure = Figure(size, layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure, axes


def pen(index: int) -> tuple[str, str]:
    """Return the colour and the line style of a curve. The style changes each time that the colours run out."""
    cycle, place = divmod(index, len(COLOURS))
    return COLOURS[place], DASHES[cycle % len(DASHES)]


def literal(text: str) -> str:
    """Escape a user's text, which matplotlib would otherwise read as a formula or leave out of a legend."""
    if text.startswith("_"):
        text = "\N{ZERO WIDTH SPACE}" + text
    return text.replace("$", r"\$")


def recolour(figure: Figure, background: str, ink: str) -> Figure:
    """Change the colours of a figure's background, axes and text, as for a dark window, and return the figure."""
    figure.set_facecolor(background)
    for axes in figure.axes:
        axes.set_facecolor(background)
        axes.tick_params(colors=ink)
        axes.spines[:].set_color(ink)
    for text in figure.findobj(Text):
        text.set_color(ink)
    return figure


def rendered(figure: Figure, kind: str, dpi: float = 150) -> bytes:
    """Render a figure as the bytes of a file, where `kind` is "png" or "svg"."""
    content = io.BytesIO()
    metadata = {"Date": None, "Creator": None} if kind == "svg" else None
    # Neither matplotlib's drawing nor the filter of warnings is safe on two threads at once.
    with _RENDER_LOCK, warnings.catch_warnings(action="ignore"):
        figure.savefig(content, format=kind, dpi=dpi, metadata=metadata)
    return content.getvalue()

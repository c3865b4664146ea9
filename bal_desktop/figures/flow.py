"""A flow diagram as journals ask for it: steps down the left, and what each step loses to the right."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

# All lengths are in inches.
WIDTH = 8.0
BOX_WIDTH = 3.7
LINE_HEIGHT = 0.2
PADDING = 0.12
GAP = 0.16
INK = "#1c1c1c"

Lines = Sequence[str]
"""The text of a box. Its first line is its heading."""


def flow_diagram(steps: Sequence[Lines], losses: Sequence[Lines]) -> Figure:
    """Draw the steps, and between each two a box of losses, unless that has no lines."""
    height = sum(map(_height, [*steps, *losses])) + 2 * GAP * len(steps)
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-GAP, WIDTH - GAP), ylim=(height - GAP, -GAP))
    axes.set_axis_off()

    middle = BOX_WIDTH / 2
    right = WIDTH - BOX_WIDTH - 2 * GAP
    top = _draw_box(axes, 0, 0, steps[0])
    for lost, step in zip(losses, steps[1:], strict=True):
        next_top = top + _height(lost) + 2 * GAP
        _draw_arrow(axes, (middle, top), (middle, next_top))
        if lost:
            _draw_box(axes, right, top + GAP, lost)
            _draw_arrow(axes, (middle, (top + next_top) / 2), (right, (top + next_top) / 2))
        top = _draw_box(axes, 0, next_top, step)
    return figure


def _height(lines: Lines) -> float:
    return len(lines) * LINE_HEIGHT + 2 * PADDING if lines else 0


def _draw_box(axes: Axes, left: float, top: float, lines: Lines) -> float:
    """Draw a box, and return where it ends."""
    axes.add_patch(Rectangle((left, top), BOX_WIDTH, _height(lines), fill=False, edgecolor=INK))
    for number, line in enumerate(lines):
        middle = top + PADDING + (number + 0.5) * LINE_HEIGHT
        weight = "normal" if number else "bold"
        axes.text(left + PADDING, middle, line, va="center", color=INK, fontsize=9.5, fontweight=weight)
    return top + _height(lines)


def _draw_arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0})

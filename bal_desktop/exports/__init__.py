"""Everything that can be taken away, by one name in the window, the commands and Python."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from bal_desktop.exports.job import Job

__all__ = ["EXPORTS", "Job", "writer"]


class Export(NamedTuple):
    title: str
    suffix: str
    """Empty for a folder."""
    module: str
    """Imported when needed, as most load torch."""

    @property
    def needs_model(self) -> bool:
        return self.module != "labels"


EXPORTS = {
    "labels": Export("Labels", ".csv", "labels"),
    "isic": Export("Settled labels as ISIC's one-hot table", ".csv", "labels"),
    "folders": Export("Settled images in a folder a class", "", "labels"),
    "answers": Export("Every answer", ".csv", "labels"),
    "scores": Export("The model's scores for the pool", ".csv", "scores"),
    "samples": Export("The model's samples for the pool", ".npz", "scores"),
    "model": Export("The model, with its card", "", "publishing"),
    "plots": Export("Plots as PNG and SVG", "", "publishing"),
    "report": Export("Report", ".html", "publishing"),
}


def writer(kind: str) -> Callable[[Job], str]:
    """It returns anything that the user should know."""
    write: Callable[[Job], str] = getattr(import_module(f"{__name__}.{EXPORTS[kind].module}"), f"export_{kind}")
    return write

"""Everything that can be taken away, by one name in the window, the commands and Python."""

from collections.abc import Callable
from typing import NamedTuple

from bal_desktop.exports import labels
from bal_desktop.exports.job import Job

__all__ = ["EXPORTS", "Job", "writer"]

Writer = Callable[[Job], str]
"""Writes one export, and returns anything that the user should know about it."""


class Export(NamedTuple):
    """What the menus and the help say of one kind of export."""

    title: str
    suffix: str
    """That of its file. It is empty for a folder."""
    needs_model: bool
    holds_labels: bool = False
    """Whether it can be cut at a confidence."""
    unblinds: bool = True
    """Whether it can show a reader what labelling hides."""


EXPORTS = {
    "labels": Export("Labels", ".csv", needs_model=False, holds_labels=True),
    "isic": Export("Labels as ISIC's one-hot table", ".csv", needs_model=False, holds_labels=True),
    "folders": Export("Labelled images in a folder a class", "", needs_model=False, holds_labels=True),
    "answers": Export("Every answer", ".csv", needs_model=False),
    "follow-up": Export("The reader's follow-up list", ".csv", needs_model=False, unblinds=False),
    "scores": Export("The model's scores for the pool", ".csv", needs_model=True),
    "samples": Export("The model's samples for the pool", ".npz", needs_model=True),
    "model": Export("The model, with its card", "", needs_model=True),
    "plots": Export("Plots as PNG and SVG", "", needs_model=True),
    "report": Export("Report", ".html", needs_model=True),
    "package": Export("A package for a paper or a repository", "", needs_model=True, holds_labels=True),
}


def writer(kind: str) -> Writer:
    """Return the function that writes one of `EXPORTS`. For one that needs the model, this loads torch."""
    writers = _model_writers() if EXPORTS[kind].needs_model else _LABEL_WRITERS
    return writers[kind]


_LABEL_WRITERS: dict[str, Writer] = {
    "labels": labels.export_labels,
    "isic": labels.export_isic,
    "folders": labels.export_folders,
    "answers": labels.export_answers,
    "follow-up": labels.export_follow_up,
}


def _model_writers() -> dict[str, Writer]:
    from bal_desktop.exports import publishing, scores
    from bal_desktop.exports.package.writing import export_package

    return {
        "scores": scores.export_scores,
        "samples": scores.export_samples,
        "model": publishing.export_model,
        "plots": publishing.export_plots,
        "report": publishing.export_report,
        "package": export_package,
    }

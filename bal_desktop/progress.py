"""How long jobs report on themselves. A listener pauses a job by blocking and stops it by raising."""

from collections.abc import Callable
from enum import StrEnum


class Stage(StrEnum):
    IDENTIFYING = "Finding images"
    DOWNLOADING = "Downloading the model's weights"
    READING = "Reading images"
    TRAINING = "Retraining"
    REFINING = "Fine-tuning"
    PREDICTING = "Predicting"
    SIMULATING = "Simulating answers"
    UNPACKING = "Unpacking images"
    COPYING = "Copying images"
    INSPECTING = "Inspecting the pool"
    DRAWING = "Drawing practice lesions"


Progress = Callable[[Stage, int, int], None]
"""Called with the stage, the units done and the units in all (0 when unknown)."""


def silent(stage: Stage, done: int, total: int) -> None:
    """The listener for callers who want no reports."""

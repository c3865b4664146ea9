"""Progress reports from long jobs.

A job calls its listener as it works. The listener stops or pauses the job by raising an exception, which the job lets
pass.
"""

from collections.abc import Callable
from enum import StrEnum


class Stage(StrEnum):
    """What a job is doing. Each value is the caption that the user sees."""

    IDENTIFYING = "Finding images"
    DOWNLOADING = "Downloading the model's weights"
    READING = "Reading images"
    TRAINING = "Retraining"
    FINE_TUNING = "Fine-tuning"
    PREDICTING = "Predicting"
    COMPARING = "Comparing with the pool"
    SIMULATING = "Simulating answers"
    UNPACKING = "Unpacking images"
    COPYING = "Copying images"
    MERGING = "Merging answers"
    DRAWING = "Drawing practice lesions"


Progress = Callable[[Stage, int, int], None]
"""A listener, which is called with the stage, the units done, and the units in all or 0 if that is unknown."""


def silent(stage: Stage, done: int, total: int) -> None:
    """Ignore a report. This is the listener for callers who want none."""

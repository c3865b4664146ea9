"""Whether the program works on this computer. What it says names no person, computer or path."""

import os
import platform
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from bal_desktop.demo.practice import CLASSES, draw_practice_images
from bal_desktop.errors import WeightsMissingError
from bal_desktop.progress import Progress, silent
from bal_desktop.study import Study

LIBRARIES = ("torch", "torchvision", "timm", "numpy", "pillow", "pi-heif", "pydicom", "PySide6-Essentials")
IMAGES, ANSWERS, RIGHT_AT_LEAST = 48, 32, 0.6


class Checkup(NamedTuple):
    lines: list[tuple[str, str]]
    healthy: bool

    def __str__(self) -> str:
        lines = [
            *self.lines,
            ("Result", "Everything works." if self.healthy else "Something does not work; see above."),
        ]
        return "\n".join(f"{name:<12} {value}" for name, value in lines)


def check_up(progress: Progress = silent) -> Checkup:
    lines = [
        ("BAL Desktop", version("bal-desktop")),
        ("System", f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"),
        ("Libraries", ", ".join(f"{name} {version(name)}" for name in LIBRARIES)),
    ]
    checks: dict[str, Callable[[Progress], str]] = {"Device": _device, "Weights": _weights, "Round": _round}
    for name, check in checks.items():
        try:
            lines.append((name, check(progress)))
        except Exception as error:
            # Other messages can hold a path, and so a login's name.
            cause = str(error) if isinstance(error, _Wrong) else type(error).__name__
            if isinstance(error, WeightsMissingError):
                cause = "missing or damaged; install the program again, or connect to the internet once"
            return Checkup([*lines, (name, f"FAILED: {cause}")], healthy=False)
    return Checkup(lines, healthy=True)


class _Wrong(Exception):
    """It ran, but its result cannot be right."""


def _device(progress: Progress) -> str:
    from bal_desktop.learners.device import Device

    device = Device.named("auto")
    return f"{device.name}, {str(device.precision).removeprefix('torch.')}" + f"; {device.reason}" * bool(device.reason)


def _weights(progress: Progress) -> str:
    from bal_desktop.learners.weights import find_weights

    find_weights(progress)
    return "present, and their checksum is right"


def _round(progress: Progress) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        truth = draw_practice_images(images := Path(scratch, "images"), IMAGES)
        with Study.create(Path(scratch, "study"), images, CLASSES, policy="trust", checks=False) as study:
            unseen = set(truth)
            while study.answers < ANSWERS and (question := study.next_question()):
                study.answer(question, truth[question.path.name])
                unseen.discard(question.path.name)
            start = time.perf_counter()
            study.retrain(progress)
            seconds, found = time.perf_counter() - start, study.probabilities(images, progress)
            predicted = dict(zip(found.paths, found.decision.labels(found.probs_nc), strict=True))
            right = sum(CLASSES[predicted[name]] == truth[name] for name in unseen)
            device = study.trainer.device.name
    line = f"{IMAGES} demo images in {seconds:.1f} s on {device}; {right} of {len(unseen)} unseen are right"
    if right < RIGHT_AT_LEAST * len(unseen):
        raise _Wrong(line)
    return line

"""Checking that the program works on this computer. What the check says names no person, computer or path."""

import os
import platform
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bal_desktop.demo.practice import CLASSES, draw_practice_images
from bal_desktop.errors import UnreadableImageError, WeightsMissingError
from bal_desktop.images import load
from bal_desktop.progress import Progress, silent
from bal_desktop.study import Study

LIBRARIES = (
    "torch",
    "torchvision",
    "timm",
    "numpy",
    "pillow",
    "pi-heif",
    "imagecodecs",
    "tifffile",
    "pydicom",
    "python-calamine",
    "PySide6-Essentials",
)
IMAGES = 48
ANSWERS = 32
MIN_SHARE_RIGHT = 0.6


class Checkup(NamedTuple):
    """What was checked, as pairs of a title and a finding. As text, it is a table that ends in the verdict."""

    lines: list[tuple[str, str]]
    healthy: bool

    def __str__(self) -> str:
        verdict = "Everything works." if self.healthy else "Something does not work; see above."
        return "\n".join(f"{title:<12} {finding}" for title, finding in [*self.lines, ("Result", verdict)])


class _WrongResultError(Exception):
    """A check ran, but its result cannot be right."""


def check_up(progress: Progress = silent) -> Checkup:
    """List the versions, then check the device, the decoders, the weights and a round, until one fails."""
    lines = [
        ("BAL Desktop", version("bal-desktop")),
        ("System", f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"),
        ("Libraries", ", ".join(f"{name} {version(name)}" for name in LIBRARIES)),
    ]
    checks: dict[str, Callable[[Progress], str]] = {
        "Device": _check_device,
        "Decoders": _check_decoders,
        "Weights": _check_weights,
        "Round": _check_round,
    }
    for title, check in checks.items():
        try:
            lines.append((title, check(progress)))
        except Exception as error:
            lines.append((title, f"FAILED: {_safe_cause(error)}"))
            return Checkup(lines, healthy=False)
    return Checkup(lines, healthy=True)


def _safe_cause(error: Exception) -> str:
    if isinstance(error, WeightsMissingError):
        return "missing or damaged; install the program again, or connect to the internet once"
    if isinstance(error, _WrongResultError):
        return str(error)
    # Other messages can hold a path, and so a login's name.
    return type(error).__name__


def _check_device(progress: Progress) -> str:
    from bal_desktop.learners.device import FLOAT32_VARIABLE, Device, float32_is_forced  # Loads torch.

    device = Device.named("auto")
    precision = str(device.precision).removeprefix("torch.")
    finding = f"{device.name}, {precision}"
    if float32_is_forced():
        finding += f", as {FLOAT32_VARIABLE} is set"
    if device.reason:
        finding += f"; {device.reason}"
    return finding


def _check_decoders(progress: Progress) -> str:
    """Read the formats whose decoders some builds of the libraries lack."""
    import imagecodecs

    pixels = np.full((16, 16, 3), 128, np.uint8)
    contents = {
        "AVIF": imagecodecs.avif_encode(pixels),
        "JPEG-LS": imagecodecs.jpegls_encode(pixels),
        "lossless JPEG": imagecodecs.jpeg_encode(pixels, lossless=True),
        "TIFF": imagecodecs.tiff_encode(pixels, compression="lzw"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "picture")
        for name, content in contents.items():
            file.write_bytes(content)
            try:
                load(file)
            except UnreadableImageError as error:
                raise _WrongResultError(f"{name} cannot be read; install the program again") from error
    return f"{', '.join(contents)} are read"


def _check_weights(progress: Progress) -> str:
    from bal_desktop.learners.weights import find_weights

    find_weights(progress)
    return "present, and their checksum is right"


def _check_round(progress: Progress) -> str:
    """Label some demo images, run a round, and predict the others."""
    with tempfile.TemporaryDirectory() as scratch:
        images = Path(scratch, "images")
        truth = draw_practice_images(images, IMAGES)
        with Study.create(Path(scratch, "study"), images, CLASSES, policy="trust", checks=False) as study:
            unasked = set(truth)
            while study.answers < ANSWERS and (question := study.next_question()):
                study.answer(question, truth[question.path.name])
                unasked.discard(question.path.name)
            start = time.perf_counter()
            study.retrain(progress)
            seconds = time.perf_counter() - start
            predictions = study.probabilities(images, progress)
            device = study.trainer.device.name
    predicted = dict(zip(predictions.paths, predictions.label_n, strict=True))
    right = sum(CLASSES[predicted[name]] == truth[name] for name in unasked)
    finding = f"{IMAGES} demo images in {seconds:.1f} s on {device}; {right} of {len(unasked)} unseen are right"
    if right < MIN_SHARE_RIGHT * len(unasked):
        raise _WrongResultError(finding)
    return finding

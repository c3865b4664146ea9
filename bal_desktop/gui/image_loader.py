"""Decoding images ahead of the expert, off the window's thread."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from PIL import Image, ImageOps
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images import load_identified
from bal_desktop.study import Question

THUMBNAIL_SIZE = (192, 144)
SMALLEST_LEVEL = 600
BAND_ROWS = 128
TURNS = {1: Image.Transpose.FLIP_LEFT_RIGHT, 2: Image.Transpose.FLIP_TOP_BOTTOM, 3: Image.Transpose.ROTATE_180}


class Wanted(NamedTuple):
    path: Path
    sha256: str
    turn: int = 0

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(question.path, question.sha256, question.turn)


@dataclass(frozen=True)
class Picture:
    levels: tuple[QImage, ...] = ()
    """The original pixels, then halvings, so that drawing it small is quick and does not alias."""
    problem: str = ""


def full_picture(source: Wanted) -> Picture:
    image = _turned(load_identified(source.path, source.sha256), source.turn)
    levels = [_to_qt(image)]
    while max(image.size) > SMALLEST_LEVEL:
        image = image.reduce(2)
        levels.append(_to_qt(image))
    return Picture(tuple(levels))


def thumbnail(source: Wanted) -> Picture:
    image = load_identified(source.path, source.sha256, at_least=THUMBNAIL_SIZE[0])
    return Picture((_to_qt(_turned(ImageOps.fit(image, THUMBNAIL_SIZE), source.turn)),))


class ImageLoader(QObject):
    """Holds the pictures that it was last asked for, and no others."""

    loaded = Signal()

    def __init__(self, decode: Callable[[Wanted], Picture], parent: QObject) -> None:
        super().__init__(parent)
        self._decode = decode
        self._thread = ThreadPoolExecutor(1)
        self._jobs: dict[Wanted, Future[Picture]] = {}

    def want(self, wanted: Sequence[Wanted]) -> None:
        """Most urgent first."""
        started = {source: job for source, job in self._jobs.items() if not job.cancel()}
        self._jobs = {source: started.get(source) or self._start(source) for source in dict.fromkeys(wanted)}

    def get(self, source: Wanted) -> Picture | None:
        job = self._jobs.get(source)
        return job.result() if job and job.done() else None

    def forget(self) -> None:
        self.want([])

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _start(self, source: Wanted) -> Future[Picture]:
        job = self._thread.submit(self._load, source)
        job.add_done_callback(self._announce)
        return job

    def _announce(self, job: Future[Picture]) -> None:
        if not job.cancelled():
            self.loaded.emit()

    def _load(self, source: Wanted) -> Picture:
        try:
            return self._decode(source)
        except UnreadableImageError as error:
            return Picture(problem=str(error))


def _turned(image: Image.Image, turn: int) -> Image.Image:
    return image.transpose(TURNS[turn]) if turn else image


def _to_qt(image: Image.Image) -> QImage:
    result = QImage(image.width, image.height, QImage.Format.Format_RGB32)
    pixels, row = memoryview(result.bits()), result.bytesPerLine()
    # In bands: one copy of a large photograph would hold the interpreter, and so the window, for several frames.
    for top in range(0, image.height, BAND_ROWS):
        band = image.crop((0, top, image.width, min(image.height, top + BAND_ROWS))).convert("RGBA")
        pixels[top * row : (top + band.height) * row] = band.tobytes("raw", "BGRA")
    return result

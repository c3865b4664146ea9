"""Decoding images ahead of the expert, off the window's thread."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from PIL import Image, ImageOps
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images import load_identified
from bal_desktop.study import Question

THUMBNAIL_SIZE = (192, 144)
SMALLEST_LEVEL = 600
BAND_ROWS = 128


@dataclass(frozen=True)
class Picture:
    levels: tuple[QImage, ...] = ()
    """The original pixels, then halvings, so that drawing it small is quick and does not alias."""
    problem: str = ""


def full_picture(question: Question) -> Picture:
    image = load_identified(question.path, question.sha256)
    levels = [_to_qt(image)]
    while max(image.size) > SMALLEST_LEVEL:
        image = image.reduce(2)
        levels.append(_to_qt(image))
    return Picture(tuple(levels))


def thumbnail(question: Question) -> Picture:
    image = load_identified(question.path, question.sha256, at_least=THUMBNAIL_SIZE[0])
    return Picture((_to_qt(ImageOps.fit(image, THUMBNAIL_SIZE)),))


class PictureLoader(QObject):
    """Holds the pictures of the questions it was last asked for, and no others."""

    loaded = Signal()

    def __init__(self, decode: Callable[[Question], Picture], parent: QObject) -> None:
        super().__init__(parent)
        self._decode = decode
        self._thread = ThreadPoolExecutor(1)
        self._jobs: dict[Question, Future[Picture]] = {}

    def want(self, questions: Sequence[Question]) -> None:
        """Most urgent first."""
        started = {question: job for question, job in self._jobs.items() if not job.cancel()}
        self._jobs = {question: started.get(question) or self._start(question) for question in dict.fromkeys(questions)}

    def get(self, question: Question) -> Picture | None:
        job = self._jobs.get(question)
        return job.result() if job and job.done() else None

    def forget(self) -> None:
        self.want([])

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _start(self, question: Question) -> Future[Picture]:
        job = self._thread.submit(self._load, question)
        job.add_done_callback(self._announce)
        return job

    def _announce(self, job: Future[Picture]) -> None:
        if not job.cancelled():
            self.loaded.emit()

    def _load(self, question: Question) -> Picture:
        try:
            return self._decode(question)
        except UnreadableImageError as error:
            return Picture(problem=str(error))


def _to_qt(image: Image.Image) -> QImage:
    result = QImage(image.width, image.height, QImage.Format.Format_RGB32)
    pixels, row = memoryview(result.bits()), result.bytesPerLine()
    # In bands: one copy of a large photograph would hold the interpreter, and so the window, for several frames.
    for top in range(0, image.height, BAND_ROWS):
        band = image.crop((0, top, image.width, min(image.height, top + BAND_ROWS))).convert("RGBA")
        pixels[top * row : (top + band.height) * row] = band.tobytes("raw", "BGRA")
    return result

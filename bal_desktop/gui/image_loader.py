"""Decoding images before they are needed, off the window's thread."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from PIL import Image, ImageOps
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images import load_identified
from bal_desktop.study import View

THUMBNAIL_SIZE = (256, 192)
SMALLEST_LEVEL = 600
"""A picture is halved until its longer side has at most this many pixels."""
BAND_ROWS = 128
TURNS = {1: Image.Transpose.FLIP_LEFT_RIGHT, 2: Image.Transpose.FLIP_TOP_BOTTOM, 3: Image.Transpose.ROTATE_180}


@dataclass(frozen=True)
class Picture:
    """A decoded image, or the reason why there is none."""

    levels: tuple[QImage, ...] = ()
    """The original pixels, then halvings, so that drawing it small is quick and does not alias."""
    problem: str = ""


def full_picture(source: View) -> Picture:
    """Decode an image at its own size, with its halvings."""
    image = _turned(load_identified(source.path, source.sha256), source.turn)
    levels = [to_qt(image)]
    while max(image.size) > SMALLEST_LEVEL:
        image = image.reduce(2)
        levels.append(to_qt(image))
    return Picture(levels=tuple(levels))


def thumbnail(source: View) -> Picture:
    """Decode an image small, whole and within `THUMBNAIL_SIZE`."""
    image = load_identified(source.path, source.sha256, at_least=THUMBNAIL_SIZE[0])
    small = _turned(ImageOps.contain(image, THUMBNAIL_SIZE), source.turn)
    return Picture(levels=(to_qt(small),))


class ImageLoader(QObject):
    """Holds the pictures that it was last asked for, and no others. Close it before it is destroyed."""

    loaded = Signal()
    """Another picture is ready. It may come from either thread, so connect to it with a queued connection."""

    def __init__(self, decode: Callable[[View], Picture], parent: QObject) -> None:
        super().__init__(parent)
        self._decode = decode
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._jobs: dict[View, Future[Picture]] = {}
        self._closed = False

    def want(self, wanted: Sequence[View]) -> None:
        """Load these pictures, the most urgent first, and let go of all others."""
        if self._closed:
            return
        # Those that are still waiting are queued again, in the new order.
        for job in self._jobs.values():
            job.cancel()
        started = {source: job for source, job in self._jobs.items() if not job.cancelled()}
        self._jobs = {source: started.get(source) or self._start(source) for source in dict.fromkeys(wanted)}

    def get(self, source: View) -> Picture | None:
        """Return a wanted picture, or None while it is not ready."""
        job = self._jobs.get(source)
        return job.result() if job and job.done() else None

    def forget(self) -> None:
        """Let go of every picture."""
        self.want([])

    def forget_failures(self) -> None:
        """Let go of the pictures that could not be loaded, so that wanting them again tries again."""
        for source in list(self._jobs):
            picture = self.get(source)
            if picture and picture.problem:
                del self._jobs[source]

    def close(self) -> None:
        """Let go of every picture, and end the thread."""
        self.forget()
        self._closed = True
        self._thread.shutdown()

    def _start(self, source: View) -> Future[Picture]:
        job = self._thread.submit(self._load, source)
        job.add_done_callback(self._announce)
        return job

    def _announce(self, job: Future[Picture]) -> None:
        if not job.cancelled():
            self.loaded.emit()

    def _load(self, source: View) -> Picture:
        try:
            return self._decode(source)
        except UnreadableImageError as error:
            return Picture(problem=str(error))


def _turned(image: Image.Image, turn: int) -> Image.Image:
    return image.transpose(TURNS[turn]) if turn else image


def to_qt(image: Image.Image) -> QImage:
    """Copy a Pillow image into one that Qt can draw."""
    result = QImage(image.width, image.height, QImage.Format.Format_RGB32)
    pixels = memoryview(result.bits())
    row_bytes = result.bytesPerLine()
    # In bands: one copy of a large photograph would hold the interpreter, and so the window, for several frames.
    for top in range(0, image.height, BAND_ROWS):
        bottom = min(image.height, top + BAND_ROWS)
        band = image.crop((0, top, image.width, bottom)).convert("RGBA")
        pixels[top * row_bytes : bottom * row_bytes] = band.tobytes("raw", "BGRA")
    return result

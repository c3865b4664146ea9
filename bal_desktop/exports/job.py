"""What every export is given."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bal_desktop.arrays import Bools
from bal_desktop.core.state import State
from bal_desktop.errors import InputError, UnreadableImageError
from bal_desktop.progress import Progress
from bal_desktop.reports.label_quality import LabelQuality, label_quality, settled_images

if TYPE_CHECKING:
    from bal_desktop.training.trainer import Trainer

SIGNATURE_BYTES = 400
"""An earlier export has its signature within this many bytes of its start."""


class Job(NamedTuple):
    """One export to be written: from which study, and to where."""

    state: State
    trainer: Callable[[], "Trainer"]
    """Calling it loads torch."""
    target: Path
    overwrite: bool
    progress: Progress
    min_confidence: float | None = None
    """The cut for an export of labels."""

    def check_file(self, suffix: str, signature: bytes) -> None:
        """Raise `InputError` unless the target may be written as a file.

        Only an empty file, or an earlier export as known by its `signature`, is replaced unasked. Even with
        `overwrite`, any other file must have this `suffix`.
        """
        if self.target.is_dir():
            raise InputError(f"{self.target} is a folder. Give the name of a {suffix} file.")
        if not self.target.exists() or (self.overwrite and self.target.suffix.lower() == suffix):
            return
        with self.target.open("rb") as existing:
            start = existing.read(SIGNATURE_BYTES)
        if start and signature not in start:
            raise InputError(f"{self.target} exists and is not an earlier export of this kind. Choose another name.")

    def check_outside_pool(self) -> None:
        """Raise `InputError` if the target lies in one of the study's image folders."""
        if self.state.is_among_images(self.target):
            raise InputError(f"{self.target} is among the study's images, which are only read. Choose another place.")

    def label_quality(self) -> LabelQuality:
        """Judge the settled labels that pass the cut."""
        return label_quality(self.state.snapshot(), self.min_confidence)

    def images_to_copy(self) -> Bools:
        """Mark the images whose labels are settled and pass the cut. Raise `InputError` if there is none."""
        snapshot = self.state.snapshot()
        images = settled_images(snapshot, self.min_confidence)
        if not settled_images(snapshot).any():
            raise InputError("No label is settled yet, so there is no image to export.")
        if not images.any():
            raise InputError("No settled label has so high a confidence. Choose a lower one.")
        return images

    @contextmanager
    def original_of(self, image: int) -> Iterator[Path]:
        """Provide the file of an image that the export needs, and name it if it cannot be read."""
        path = self.state.pool.paths[image]
        try:
            yield self.state.image_folder / path
        except UnreadableImageError as error:
            raise InputError(f"Nothing was exported, as {path} is needed: {error}.") from error

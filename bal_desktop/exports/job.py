"""What every export is given."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.progress import Progress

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

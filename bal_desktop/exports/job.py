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


class Job(NamedTuple):
    state: State
    trainer: Callable[[], "Trainer"]
    target: Path
    overwrite: bool
    progress: Progress

    def check_file(self, suffix: str, signature: bytes) -> None:
        """Only an earlier export is replaced unasked, and even when asked only a file of this type."""
        if self.target.is_dir():
            raise InputError(f"{self.target} is a folder. Give the name of a {suffix} file.")
        if self.target.exists() and not (self.overwrite and self.target.suffix.lower() == suffix):
            with self.target.open("rb") as existing:
                if signature not in (existing.read(SIGNATURE_BYTES) or signature):
                    raise InputError(
                        f"{self.target} exists and is not an earlier export of this kind. Choose another name."
                    )

    def check_outside_pool(self) -> None:
        if self.state.is_among_images(self.target):
            raise InputError(f"{self.target} is among the study's images, which are only read. Choose another place.")

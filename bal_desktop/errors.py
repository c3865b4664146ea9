"""Failures that users can act on. Each message names the cause and the remedy, and is shown as it is."""

import re
from os import PathLike


class BalError(Exception):
    """Base of every error that is shown without a traceback."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        """The command or the options that help. The window has buttons and lists in their place."""

    def __str__(self) -> str:
        return f"{self.message} ({self.hint})" if self.hint else self.message


class InputError(BalError, ValueError):
    """A folder, table, class list or answer that cannot be used."""


class AmbiguousTableError(InputError):
    """A table has more than one reading, and the user must choose."""

    table: PathLike[str] | None = None
    """Which one it is, where several were read."""
    without_rows: str = ""
    """Where the message gives away a row's diagnosis, the same question without that."""

    @property
    def choices(self) -> set[str]:
        """The fields of a `TableFile` that could settle it. They are named as the options in the hint are."""
        return {option.replace("-", "_") for option in re.findall(r"--([\w-]+)", self.hint)}


class MergeQuestionError(InputError):
    """A merge would have to guess who a reader is, what a class means, or whether another study is meant."""


class UnreadableImageError(BalError):
    """One file is not a whole image of a supported kind. The message never holds the file's name."""


class ImagesMissingError(BalError):
    """The study's image folder is not where it was."""


class StudyInUseError(BalError):
    """Another window or program is writing to the study."""


class OpenElsewhereError(StudyInUseError):
    """Another computer has the study open, or did not close it. The user can take it over."""


class StorageError(BalError):
    """The disk refused a read or a write."""


class StudyDamagedError(StorageError):
    """The study's database is damaged. A backup can take its place."""


class NewerStudyError(StorageError):
    """The study is sound, but holds something that only a newer version of the program knows."""


class CacheDamagedError(StorageError):
    """The feature cache was damaged and has been emptied, so trying again rebuilds it."""


class WeightsMissingError(BalError):
    """The pretrained weights are neither on this machine nor within reach."""

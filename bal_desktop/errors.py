"""Failures that users can act on. Each message names the cause and the remedy, and is shown as it is."""


class BalError(Exception):
    """Base of every error that is shown without a traceback."""


class InputError(BalError, ValueError):
    """A folder, table, class list or answer that cannot be used."""


class AmbiguousTableError(InputError):
    """A table has more than one reading, and the user must choose."""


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

"""Failures that users can act on. Each message names the cause and the remedy, and is shown as it is."""


class BalError(Exception):
    """Base of every error that is shown without a traceback."""


class InputError(BalError, ValueError):
    """A folder, table, class list or answer that cannot be used."""


class UnreadableImageError(BalError):
    """One file is not a whole image of a supported kind. The message never holds the file's name."""


class ImagesMissingError(BalError):
    """The study's image folder is not where it was."""


class StudyInUseError(BalError):
    """Another window or program is writing to the study."""


class StorageError(BalError):
    """The disk refused a read or a write."""


class WeightsMissingError(BalError):
    """The pretrained weights are neither on this machine nor within reach."""

"""Turning an exception into words for the user."""

import logging

from bal_desktop import preferences
from bal_desktop.errors import BalError

log = logging.getLogger(__name__)


def explain(error: BaseException) -> str:
    """Return what to tell the user about an error. One that the program did not expect is also logged."""
    if isinstance(error, BalError):
        return error.message
    log.error("Unexpected failure", exc_info=error)
    cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    return f"Something went wrong ({cause}). Your earlier answers are saved. Details are in {preferences.log_file()}."

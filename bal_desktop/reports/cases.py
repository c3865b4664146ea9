"""Images with the answers about them."""

from pathlib import Path
from typing import NamedTuple

from bal_desktop.store.log import Answer


class Case(NamedTuple):
    """An image with the answers about it."""

    path: Path
    sha256: str
    answers: tuple[Answer, ...]
    reference: str | None
    retired: bool
    contradicted: bool
    exposed: bool
    """Its reference has been shown, so it cannot be a control again."""

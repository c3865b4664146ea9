"""What matching one cell can come to."""

from typing import NamedTuple

from bal_desktop.tables.report import Fate


class Doubt(NamedTuple):
    """Why a row is not used unless the user says more."""

    reason: str
    """The rest of a sentence that begins with the row and the table."""
    remedy: str
    hint: str = ""
    fate: Fate = Fate.AMBIGUOUS


Match = list[str] | Doubt
"""The files that one cell names, which are none if its image is absent."""

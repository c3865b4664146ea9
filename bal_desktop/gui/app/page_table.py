"""The pages of an open study. The top bar, the Go menu and the list of keys are all made from this table."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from bal_desktop.study import Study


class Side(Enum):
    """Whom a page is for. Nothing on the clinician's side shows which cases are controls."""

    CLINICIAN = "clinician"
    RESEARCHER = "researcher"


class Count(NamedTuple):
    """What waits on a page."""

    of: Callable[[Study], int]
    """Counts it. It runs on another thread, with a copy of the study."""
    phrase: str
    """Follows the number, as in "3 to decide"."""


class Page(NamedTuple):
    """One page, and how it is reached."""

    title: str
    attribute: str
    """The attribute of `Workspace` that holds it."""
    icon: str
    shortcut: str
    side: Side
    waiting: Count | None = None


DISPUTES = Count(lambda study: len(study.review.disputed()), "to decide")
FLAGS = Count(lambda study: study.my_answers.flag_count, "flagged")

PAGES = (
    Page("Label", "desk", "label", "Ctrl+L", Side.CLINICIAN),
    Page("My answers", "my_answers", "answers", "Ctrl+M", Side.CLINICIAN, FLAGS),
    Page("Progress", "progress", "progress", "Ctrl+G", Side.CLINICIAN),
    Page("Review", "review", "review", "Ctrl+K", Side.CLINICIAN, DISPUTES),
    Page("Expert", "expert", "expert", "Ctrl+Shift+X", Side.RESEARCHER),
    Page("Readers", "readers", "readers", "Ctrl+Shift+D", Side.RESEARCHER),
    Page("Controls", "controls", "controls", "Ctrl+Shift+C", Side.RESEARCHER),
    Page("Inspect", "inspect", "inspect", "Ctrl+Shift+I", Side.RESEARCHER),
    Page("Results", "results", "results", "Ctrl+Shift+S", Side.RESEARCHER),
    Page("Settings", "settings", "settings", "Ctrl+,", Side.RESEARCHER),
)
SWITCH_SIDE_SHORTCUT = "Ctrl+Shift+L"


def pages_of(side: Side) -> list[Page]:
    """List one side's pages, in order."""
    return [page for page in PAGES if page.side is side]


def page_titled(title: str) -> Page:
    """Return the page with that title."""
    return next(page for page in PAGES if page.title == title)

"""What is put before a reader for one case: its views, and what the tables say of the patient."""

from pathlib import Path
from typing import NamedTuple

from bal_desktop.clinical_columns import Topic, topic_of
from bal_desktop.core.state import State

MAX_VIEWS = 12


class View(NamedTuple):
    """One file to show, the hash that it must have, and how to turn it, as in `Question`."""

    path: Path
    sha256: str
    turn: int = 0


class Presentation(NamedTuple):
    """A case as it may be shown."""

    views: tuple[View, ...]
    """The first is the one to show large."""
    facts: tuple[tuple[str, str], ...]
    """A title and a value each. The value is empty where the tables have none."""
    is_whole_case: bool
    """Whether the lesion has several views, and these are all of them."""


def present(state: State, image: int, turn: int = 0) -> Presentation:
    """Gather what the settings ask for about an image's case, as far as that gives nothing away."""
    catalogue = state.catalogue
    images = state.metadata.views(image) if state.settings.show_views else [image]
    is_whole_case = 1 < len(images) <= MAX_VIEWS
    shown = images[:MAX_VIEWS]
    if image not in shown:
        shown[-1] = image
    views = [View(state.image_folder / catalogue.paths[view], catalogue.hashes[view], turn) for view in shown]

    # Two tables may each have a column for the age, under different headings.
    facts: dict[str, str] = {}
    for column, cell in state.metadata.cells(image, state.settings.shown_columns):
        title = str(topic_of(column) or column)
        facts[title] = facts.get(title) or cell
    usual = [(topic.value, facts.pop(topic)) for topic in Topic if topic in facts]
    return Presentation(tuple(views), (*usual, *facts.items()), is_whole_case)

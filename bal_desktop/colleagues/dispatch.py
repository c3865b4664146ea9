"""What ties a sent folder to the study that sent it, without telling its holder anything about that study.

The id of a study's first event never leaves it, and so serves as a key. Sending therefore writes nothing at home, and
any copy or backup of the study can take the folder back.
"""

import hmac
from collections.abc import Sequence
from typing import NamedTuple

from bal_desktop.core.state import State
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.events import Event, SettingsChanged

SIGNATURE_DIGITS = 32


class Dispatch(NamedTuple):
    """What a sent folder keeps of its sending, as the setting `sent`."""

    sender: str
    """The folder's own id, signed by the study that sent it."""
    reader: str
    only_disputed: bool
    class_changes: Sequence[str]
    """The ids of the sender's changes of classes until then."""


class Signer:
    """Signs things for one sent folder, which goes by the id of its first event."""

    def __init__(self, state: State, folder_id: str) -> None:
        self._state = state
        self._folder_id = folder_id

    @property
    def sender(self) -> str:
        """The signature by which the study knows the folder as its own."""
        return self._sign("sender")

    def ticket(self, image: int, copy_key: str) -> str:
        """Return the ticket of an image's copy. It names the image, and is sealed to the copy."""
        name = self._sign("image", self._state.catalogue.keys[image])
        return f"{name}:{self._sign('seal', name, copy_key)}"

    def originals(self, sent: State) -> dict[int, int]:
        """Return the study's image for each image of the folder whose ticket is sound."""
        image_of_name = {
            self._sign("image", key): image for key, image in self._state.catalogue.image_by_hash().items()
        }
        originals = {}
        for copy, ticket in sent.catalogue.facts[FactKind.TICKET].pairs():
            name, _, seal = ticket.partition(":")
            if name in image_of_name and seal == self._sign("seal", name, sent.catalogue.keys[copy]):
                originals[copy] = image_of_name[name]
        return originals

    def _sign(self, *parts: str) -> str:
        message = " ".join([self._folder_id, *parts])
        return hmac.new(study_id(self._state).encode(), message.encode(), "sha256").hexdigest()[:SIGNATURE_DIGITS]


def study_id(state: State) -> str:
    """Return the id that a study shares with its copies. One of format 1 has none until somebody has worked on it."""
    return state.log.events[0].id if state.log.events else ""


def class_changes(events: Sequence[Event]) -> dict[str, SettingsChanged]:
    """Return the changes of classes in a log, by their events' ids."""
    return {
        event.id: event.body
        for event in events
        if isinstance(event.body, SettingsChanged) and "classes" in event.body.changes
    }

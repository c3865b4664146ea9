"""When the key that is being handled was pressed. If the window has stalled, that was a while ago."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtGui import QKeyEvent

EVENTS_KEPT = 20
LONGEST_STALL_SECONDS = 60
"""A longer delay is a jump of one of the two clocks, as after the computer has slept."""


class InputClock:
    """Converts events' timestamps, which are on a clock of the system's own, to `time.monotonic`.

    The two clocks differ by the least difference seen lately, which is that of the event that waited least.
    """

    def __init__(self) -> None:
        self._differences: deque[float] = deque(maxlen=EVENTS_KEPT)
        self._made_at: float | None = None

    @contextmanager
    def handling(self, event: QKeyEvent) -> Iterator[None]:
        """Note an event for as long as it is being handled. One that a program sent has no timestamp."""
        if event.spontaneous() and event.timestamp():
            stamped = event.timestamp() / 1000
            difference = time.monotonic() - stamped
            if self._differences and difference - min(self._differences) > LONGEST_STALL_SECONDS:
                self._differences.clear()
            self._differences.append(difference)
            self._made_at = stamped + min(self._differences)
        try:
            yield
        finally:
            self._made_at = None

    def came_before(self, moment: float) -> bool:
        """Return whether the event that is being handled, if there is one, was made before that moment."""
        return self._made_at is not None and self._made_at < moment


input_clock = InputClock()

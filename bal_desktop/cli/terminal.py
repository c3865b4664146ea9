"""Progress in a terminal. Pipes and logs get none."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from bal_desktop.progress import Progress, Stage, silent

if TYPE_CHECKING:
    from tqdm import tqdm


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Give a listener that draws a bar on standard error, and clear the bar at the end."""
    if sys.stderr.isatty():
        with closing(_StageBar()) as bar:
            yield bar.show
    else:
        yield silent


class _StageBar:
    """One bar at a time, for the stage that last reported."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._stage: Stage | None = None

    def show(self, stage: Stage, done: int, total: int) -> None:
        from tqdm import tqdm  # Most commands end without ever showing a bar.

        if not total or done == total:
            self.close()
            return
        if self._bar is None or stage != self._stage:
            self.close()
            self._bar = tqdm(desc=stage.value, total=total, initial=done, leave=False, unit="", unit_scale=True)
            self._stage = stage
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

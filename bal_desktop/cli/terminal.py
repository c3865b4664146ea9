"""Progress in a terminal. Pipes and logs get none."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bal_desktop.progress import Progress, Stage, silent


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from tqdm import tqdm

    bars: dict[Stage, tqdm] = {}

    def clear() -> None:
        while bars:
            bars.popitem()[1].close()

    def show(stage: Stage, done: int, total: int) -> None:
        if not total or done == total:
            clear()
            return
        if stage not in bars:
            clear()
            bars[stage] = tqdm(desc=stage.value, total=total, initial=done, leave=False, unit="", unit_scale=True)
        bars[stage].update(done - bars[stage].n)

    try:
        yield show
    finally:
        clear()

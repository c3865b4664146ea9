"""The loop's scans, which keep the catalogue true to the image folders."""

from functools import partial
from typing import TYPE_CHECKING

from bal_desktop.core.near_duplicates import DuplicateSearch
from bal_desktop.core.scanning import PoolScan
from bal_desktop.core.state import State
from bal_desktop.errors import ImagesMissingError
from bal_desktop.images import ScanStep, signature
from bal_desktop.progress import Progress
from bal_desktop.study.jobs import Job

if TYPE_CHECKING:
    from bal_desktop.study.loop import Loop

SCAN = "scan"
CHECK_FILE = "check file"


class Scanner:
    """Runs a scan as a chain of short jobs, so that answers never queue behind many findings."""

    def __init__(self, state: State, loop: "Loop") -> None:
        self._state = state
        self._loop = loop
        self.missing: ImagesMissingError | None = None
        """Set from a scan that found no image folder until one that does."""
        self._scan_again = False

    @property
    def is_busy(self) -> bool:
        """Whether a scan is under way."""
        return self._loop.runner.is_busy(SCAN)

    def scan(self, progress: Progress | None = None) -> None:
        """Look for new, changed, renamed and lost files.

        A scan that is under way may already have passed a change, so another follows it.
        """
        if self.is_busy:
            self._scan_again = True
        else:
            self._take_step(PoolScan(self._state), progress or self._loop.listener.progressed)

    def restart(self) -> None:
        """Begin a scan that is under way anew, as the folder that it is looking at is no longer the study's."""
        if self.is_busy:
            self._loop.runner.cancel(SCAN)
            self.scan()

    def check_file(self, image: int) -> None:
        """Start a scan unless an image's file is as it was. Files seldom change alone."""
        path = self._state.catalogue.paths[image]
        file = self._state.image_folder / path

        def compare(found: str) -> None:
            known = self._state.catalogue.files.get(path)
            # A file that is gone has an empty signature, and so has one that a migration left to be read again.
            if known and (not found or found != known.signature):
                self.scan()

        self._loop.runner.submit(Job(CHECK_FILE, lambda _: signature(file), compare, self._loop.listener.failed))

    def _take_step(self, scan: PoolScan, progress: Progress) -> None:
        apply = partial(self._apply_step, scan, progress)
        self._loop.runner.submit(Job(SCAN, scan.next_step, apply, self._fail, progress))

    def _apply_step(self, scan: PoolScan, progress: Progress, step: ScanStep | None) -> None:
        if step is None:
            self._find_near_duplicates()
            return
        changed = bool(step.found or step.gone or self.missing) or self._state.image_folder != scan.image_folder
        self.missing = None
        self._state.image_folder = scan.image_folder
        self._state.catalogue.update(step.found, step.gone)
        self._take_step(scan, progress)
        if changed:
            self._loop.listener.pool_changed()

    def _find_near_duplicates(self) -> None:
        search = DuplicateSearch.of(self._state.catalogue)
        if search is None:
            self._end()
            return

        def link(pairs: list[tuple[int, int]]) -> None:
            self._state.catalogue.link_near_duplicates(pairs, compared_below=search.total)
            self._end()

        self._loop.runner.submit(Job(SCAN, search.run, link, self._fail))

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, ImagesMissingError):
            self._end()
            self._loop.listener.failed(error)
            return
        # The answers can still be read and exported, so this is a state of the study and not a failure.
        is_news = self.missing is None
        self.missing = error
        self._end(quietly=not is_news)
        if is_news:
            self._loop.listener.images_missing(error)

    def _end(self, *, quietly: bool = False) -> None:
        if self._scan_again:
            self._scan_again = False
            self.scan()
            return
        self._loop.wake()
        if not quietly:
            self._loop.listener.scan_ended()

"""Working with a colleague at another computer: sending cases, and merging what comes back."""

from collections.abc import Mapping

from bal_desktop.colleagues import merging
from bal_desktop.colleagues.choosing import ANSWERED, choose_cases
from bal_desktop.colleagues.merging import Choices, MergeReport
from bal_desktop.colleagues.other_study import OtherStudy, read_other_study
from bal_desktop.colleagues.sending import Sent, send
from bal_desktop.core.sittings import as_known
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.scheduling.overlap import sent_cases
from bal_desktop.store.timeline import Merge
from bal_desktop.study.loop import Loop


class Colleagues:
    """The methods of `Study.colleagues`."""

    def __init__(self, state: State, loop: Loop) -> None:
        self._state = state
        self._loop = loop

    def count_cases(self, reader: str, cases: str | int = ANSWERED) -> int:
        """Return how many cases `send` would choose for that reader, without the controls."""
        return len(choose_cases(self._state, as_known(self._state.log, reader), cases))

    def send(self, folder: PathLike, reader: str, cases: str | int = ANSWERED, *, progress: Progress = silent) -> Sent:
        """Write a folder that is a study with its own images, for a colleague to answer. This study is only read.

        Args:
            folder: A new or empty folder.
            reader: The colleague's name. They are not sent what they have answered or seen here.
            cases: "answered", "disputed", or how many of the answered cases to draw at random.
            progress: Hears how many cases have been copied.
        """
        return send(self._state, absolute(folder), reader, cases, progress)

    @property
    def cases_left(self) -> int:
        """In a sent folder, how many cases the present reader has yet to answer."""
        return len(sent_cases(self._state.snapshot())) + len(self._loop.queue.askable())

    @staticmethod
    def read(folder: PathLike, *, progress: Progress = silent) -> OtherStudy:
        """Read and check a folder for `preview` and `merge`. This is their slow part, and any thread can do it."""
        return read_other_study(absolute(folder), progress)

    def preview(self, other: PathLike | OtherStudy, *, anew: bool = False) -> MergeReport:
        """Return what `merge` would bring, and which readers and classes it would ask about."""
        choices = Choices(readers={}, classes={}, other_study=False, anew=anew)
        report, _ = merging.plan_merge(self._state, self._as_read(other, silent), choices)
        return report

    def merge(
        self,
        other: PathLike | OtherStudy,
        *,
        readers: Mapping[str, str] | None = None,
        classes: Mapping[str, str] | None = None,
        other_study: bool = False,
        anew: bool = False,
        progress: Progress = silent,
    ) -> MergeReport:
        """Bring in the new work of a sent folder or of a copy of this study, all or none. That folder is only read.

        Raises `MergeQuestionError` if one of the first three choices is needed and was not made.

        Args:
            other: The folder, or what `read` made of it.
            readers: The name here for any reader there.
            classes: The answer here for any class there.
            other_study: Whether to take another study's answers on the pictures that this one has.
            anew: Whether to bring in again what a discarded merge brought, as after a wrong choice.
            progress: Hears how far it has come.
        """
        self._state.database.check_writable()
        other = self._as_read(other, progress)
        progress(Stage.MERGING, 0, 0)
        report = merging.merge(self._state, other, Choices(readers or {}, classes or {}, other_study, anew))
        if report.readers:
            self._loop.revise()
        return report

    @property
    def merges(self) -> list[Merge]:
        """Every merge that brought anything, oldest first."""
        return list(self._state.log.merges)

    def discard(self, number: int) -> None:
        """Set aside all that a merge brought, by its number in `merges`. Its answers stay in the log."""
        self._set_discarded(number, discarded=True)

    def restore(self, number: int) -> None:
        """Let a discarded merge count again."""
        self._set_discarded(number, discarded=False)

    def _set_discarded(self, number: int, *, discarded: bool) -> None:
        merge = next((merge for merge in self.merges if merge.number == number), None)
        if merge is None:
            raise InputError(f"There is no merge {number}. This study has had {len(self.merges):,}.")
        if merge.is_discarded == discarded:
            raise InputError(f"Merge {number} is {'already' if discarded else 'not'} discarded.")
        merging.set_discarded(self._state, merge, discarded=discarded)
        self._loop.revise()

    def _as_read(self, other: PathLike | OtherStudy, progress: Progress) -> OtherStudy:
        return other if isinstance(other, OtherStudy) else self.read(other, progress=progress)

"""Running a study's loop without a window, for simulations and benchmarks."""

from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.study import DeferredRunner, Listener, Question, Study


class LoopDriver:
    """Starts a study's loop, and takes questions from it as the window would for a reader who never outpaces it.

    The slow work is done on the caller's thread, so the seed and the answers alone decide the questions. The rounds
    that only add a point to the live plots are left out. A job's error is raised from `next_question`.
    """

    def __init__(self, study: Study, progress: Progress = silent) -> None:
        self._study = study
        self._runner = DeferredRunner()
        study.loop.start(self._runner, _ProgressListener(progress), plot_rounds=False)

    def next_question(self) -> Question | None:
        """Return the next question, or None when nothing is left, once every job that is due has run."""
        # As in the window, the question is chosen first, and the slow work happens while the reader looks at it.
        self._study.next_question()
        self._runner.run_pending()
        # That work may have found more to ask, or a file gone.
        return self._study.next_question()


class _ProgressListener(Listener):
    """Passes on the progress of everything but the rounds, which are too many to show."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def progressed(self, stage: Stage, done: int, total: int) -> None:
        if stage != Stage.TRAINING:
            self._progress(stage, done, total)

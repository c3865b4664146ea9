"""The one loop, which decides when to scan, assess and retrain. It is free of Qt.

The window and `simulate` start it with a runner each, and so ask the same questions. A script that never starts it
still has its scans and assessments from here, at once, and calls `Study.retrain` itself.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from bal_desktop.core.state import State
from bal_desktop.expert.advice import Condition
from bal_desktop.scheduling.feedback import give_feedback
from bal_desktop.scheduling.monitor import AssessmentCache, AssessmentRequest, AssessmentResult, BreakAdvisor
from bal_desktop.scheduling.queue import QuestionQueue
from bal_desktop.store.questions import QuestionRecord
from bal_desktop.study.jobs import InlineRunner, Job, Runner
from bal_desktop.study.learning import LazyTrainer, Learning
from bal_desktop.study.listener import Listener
from bal_desktop.study.scanner import Scanner

ASSESS = "assess"
LOOK_AHEAD = 3
"""This many questions are kept planned, so that their images can be loaded before they are needed."""


class _HeldJob(NamedTuple):
    """A job that waits for its turn, and what it waits for."""

    make: Callable[[], Job[Any]]
    uses_model: bool
    after_scan: bool


class Loop:
    """Keeps a study's files, assessment, model and questions up to date with its answers."""

    def __init__(self, state: State, trainer: LazyTrainer) -> None:
        self._state = state
        self._trainer = trainer
        self.assessments = AssessmentCache(state)
        self.runner: Runner = InlineRunner()
        self.listener = Listener()
        self.queue = QuestionQueue(state, self.assessments)
        self.advisor = BreakAdvisor(state, self.assessments)
        self.scanner = Scanner(state, self)
        self.learning: Learning | None = None
        """It is there once the loop is started."""
        self._held: dict[Hashable, _HeldJob] = {}

    def prepare(self) -> None:
        """Build the arrays that the first question needs, before the study goes to a thread that must not wait."""
        self._state.snapshot()

    def start(self, runner: Runner, listener: Listener, *, plot_rounds: bool = True) -> None:
        """Scan, assess and retrain from now on, through `runner`.

        Without `plot_rounds`, the rounds that only add a point to the live plots are left out. The questions stay the
        same, as the last round before a batch is the one that chooses it.
        """
        self._state.database.check_writable()
        self.runner = runner
        self.listener = listener
        self.learning = Learning(self._state, self, self._trainer, plot_rounds=plot_rounds)
        self.scanner.scan()

    def rescan(self) -> None:
        """Look for new, changed, renamed and lost files."""
        self.scanner.scan()

    @property
    def commits(self) -> int:
        """How often the study has been written to since it was opened."""
        return self._state.database.commits

    @property
    def is_scanning(self) -> bool:
        """Whether a scan is under way."""
        return self.scanner.is_busy

    @property
    def images_are_missing(self) -> bool:
        """Whether the last scan found no image folder. No question is asked until one does."""
        return self.scanner.missing is not None

    @property
    def is_catching_up(self) -> bool:
        """Whether a scan or an assessment is under way, so that more questions may yet come."""
        return self.scanner.is_busy or self.runner.is_busy(ASSESS)

    def next_question(self) -> QuestionRecord | None:
        """Return the next question, having seen to all that it depends on.

        A runner with threads has only started that work, so this never waits. The listener hears if it changes the
        question. Any other runner may have finished it already, and then the choice is made again.
        """
        self._state.database.check_writable()
        if self.scanner.missing:
            self.scanner.scan()
        self._catch_up_inline()
        self.wake()
        while not self.scanner.missing:
            record = self.queue.advance()
            before = self._state.catalogue.version, self.assessments.version
            if record:
                self.scanner.check_file(record.image)
            else:
                # Only the very latest labels can say that nothing is left.
                self._assess(self.assessments.request_exact())
            if (self._state.catalogue.version, self.assessments.version) == before and not self.scanner.missing:
                self._give_feedback_before(record)
                return record
        raise self.scanner.missing

    def break_advice(self) -> Condition | None:
        """Return the grounds for a break, by the newest assessment that is there."""
        self._catch_up_inline()
        return self.advisor.advice()

    def wake(self) -> None:
        """Have a started loop look at what is due, once the reader has their next image."""
        if self.learning:
            self.runner.call_soon(self._step)

    def revise(self, *, keep_batch: bool = True) -> None:
        """Start afresh after a change to the study's past, settings or reader. Results under way are dropped."""
        self.assessments.invalidate()
        self.runner.cancel(ASSESS)
        self.queue.drop_plans(keep_batch=keep_batch)
        if self.learning:
            self.learning.restart()
        self.wake()
        self.listener.revised()

    def put_first(self, images: Sequence[int]) -> int:
        """Ask these images before anything else, and return how many that is."""
        count = self.queue.put_first(images)
        self.listener.revised()
        return count

    def set_paused(self, paused: bool) -> None:
        """Stop extracting features and retraining at once, or go on. Assessments, and so break advice, never pause."""
        assert self.learning
        self.learning.set_paused(paused)

    @property
    def is_paused(self) -> bool:
        """Whether learning has been paused."""
        return self.learning is not None and self.learning.paused

    @property
    def model_has_failed(self) -> bool:
        """Whether learning has stopped at an error. `try_again`, or any change to the study, starts it again."""
        return self.learning is not None and self.learning.has_failed

    def try_again(self) -> None:
        """Scan again, and give a model that has failed another try."""
        if self.learning:
            self.learning.restart()
        self.scanner.scan()

    def submit(self, key: Hashable, make_job: Callable[[], Job[Any]], *, uses_model: bool, rescan: bool) -> None:
        """Run a job when its turn comes. It is made only then, so that it has every answer up to that time."""
        self.cancel(key)
        self._held[key] = _HeldJob(make_job, uses_model=uses_model, after_scan=rescan)
        if rescan:
            self.scanner.scan()
        self._release_held()

    def cancel(self, key: Hashable) -> None:
        """Cancel a job that was submitted, whether it is waiting or running."""
        self._held.pop(key, None)
        self.runner.cancel(key)

    def _release_held(self) -> None:
        # The model's jobs need every image's features. Until those are there they wait, so that rounds go on.
        model_is_free = self.learning is None or not self.learning.is_extracting
        for key, held in list(self._held.items()):
            waits = (held.after_scan and self.scanner.is_busy) or (held.uses_model and not model_is_free)
            if not waits and self._held.get(key) is held:
                del self._held[key]
                self.runner.submit(held.make())

    def _step(self) -> None:
        """Start whatever is due. Every answer, scan, assessment and round leads here."""
        assert self.learning
        self._release_held()
        self._assess_if_due()
        # A batch that is planned ahead waits for the assessment, which says what it should repeat.
        if self.assessments.is_ready and not self.runner.is_busy(ASSESS) and self.queue.askable():
            self.queue.plan_ahead(LOOK_AHEAD)
            self.listener.planned()
        self.learning.step()

    def _catch_up_inline(self) -> None:
        """Assess now if that is due and the loop is not started, as nothing else would."""
        if self.learning is None:
            self._assess_if_due()

    def _assess_if_due(self) -> None:
        if not self.runner.is_busy(ASSESS):
            self._assess(self.assessments.request_if_due())

    def _assess(self, request: AssessmentRequest | None) -> None:
        if request:
            self.runner.submit(Job(ASSESS, request.run, self._adopt, self.listener.failed))

    def _adopt(self, result: AssessmentResult) -> None:
        self.assessments.adopt(result)
        self.listener.assessed()
        self.wake()

    def _give_feedback_before(self, record: QuestionRecord | None) -> None:
        """Report on the controls only between batches. Within one, the moment would mark the last control."""
        batch = self.queue.batch(record.batch) if record else []
        if not any(self._state.log.standing(member.id) for member in batch):
            give_feedback(self._state)

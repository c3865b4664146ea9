"""Telling the expert how the controls went, in steps that give none away.

A miss stays a miss. Retiring its reference, discarding its batch or answering it again leaves it in the figures, or a
reader could choose which misses count. Only a corrected diagnosis changes it.

A control whose answer the reader corrects, not knowing that it is one, no longer counts either way. They are told so
only with their next feedback: a figure that moved at once would say what the case was.
"""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from bal_desktop.core.classes import NoClass
from bal_desktop.core.pool import NONE, Pool
from bal_desktop.core.state import State
from bal_desktop.evaluation import Estimate
from bal_desktop.evaluation.intervals import share_of
from bal_desktop.store.events import FeedbackGiven
from bal_desktop.store.questions import QuestionRecord
from bal_desktop.store.records import Answer, FeedbackRecord

MIN_POOLED = 5


class Feedback(NamedTuple):
    """What a reader was told after that many answers."""

    answers: int
    matched: int
    controls: int
    """How many there were since the feedback before, of which `matched` were answered as expected."""
    overall: Estimate
    """The share over all feedback so far. A case counts once, by its first answer."""
    missed: int
    """The cases in `overall` that did not match."""
    lifted: int
    """Those that match only because their diagnosis was corrected afterwards."""
    declined: int
    """The cases that are not in `overall`, as the reader could not tell or found the image unusable."""
    changed: int
    """Those that are not in it, as the reader corrected their answer afterwards."""


class ScoredControl(NamedTuple):
    """An answer on a control, beside the class that it is held against."""

    image: int
    lesion: int
    group: int
    answer: str
    known: str
    expected: str
    """What was known when it was asked. It differs from `known` only after a corrected diagnosis."""
    changed_at: int | None
    """The order of the correction that replaced the answer, if one has."""

    def counts(self, up_to: float) -> bool:
        """Return whether the answer had not been corrected when the newest one had that order."""
        return self.changed_at is None or self.changed_at > up_to

    @property
    def matched(self) -> bool:
        """Whether the answer is the known class."""
        return self.answer == self.known


def give_feedback(state: State, at_least: int = MIN_POOLED) -> None:
    """Log the controls that are not yet reported, if there are enough to pool. Call it only between batches."""
    log = state.log
    due = _unreported(state, log.expert)
    replaced = log.replaced
    if sum(answer.order not in replaced for answer in due) >= at_least:
        log.record(FeedbackGiven([answer.id for answer in due]))


def with_all_controls(state: State) -> State:
    """Return the study as if each reader had been told of their last few controls too, for figures that leave it."""
    complete = copy.copy(state)
    complete.log = log = state.log.copy(state.database)
    for expert in log.experts:
        if due := _unreported(state, expert):
            log.feedback.append(
                FeedbackRecord(log.count, expert, tuple(answer.order for answer in due), len(log.answers))
            )
    return complete


def _unreported(state: State, expert: str) -> list[Answer]:
    """Return a reader's diagnoses on controls that no feedback has had, in order."""
    log = state.log
    reported = {log.answer(order).question for feedback in log.feedback for order in feedback.controls}
    answers = _blind_answers(state, expert, state.questions.controls - reported - state.questions.sent_controls)
    return sorted(answer for answer in answers if not _declines(state, answer))


def feedback_so_far(state: State, expert: str) -> list[Feedback]:
    """Return a reader's feedback, oldest first, against the diagnoses as they are now."""
    return list(_newest_first(state, expert, as_told=True))[::-1]


def last_feedback(state: State, expert: str, *, as_told: bool = False) -> Feedback | None:
    """Return a reader's newest figure. `as_told`, it is the last of `feedback_so_far`, before any later correction."""
    return next(_newest_first(state, expert, as_told=as_told), None)


def first_controls(state: State, expert: str, *, with_changed: bool = False) -> list[ScoredControl]:
    """Return the controls behind a reader's figure: the first on each case, up to their last feedback."""
    first = _first_on_each_case(_scored(state, record) for record in _records_of(state, expert))
    return [control for control in first if with_changed or control.changed_at is None]


def _newest_first(state: State, expert: str, *, as_told: bool) -> Iterator[Feedback]:
    records = _records_of(state, expert)
    scored = [_scored(state, record) for record in records]
    declined = [
        answer for answer in _blind_answers(state, expert, state.questions.controls) if _declines(state, answer)
    ]
    for step in reversed(range(len(records))):
        record = records[step]
        up_to = record.last_order if as_told else math.inf
        latest = [control for control in scored[step] if control.counts(up_to)]
        asked = _first_on_each_case(scored[: step + 1])
        first = [control for control in asked if control.counts(up_to)]
        if not latest or len(first) < MIN_POOLED:
            continue
        last_reported = max(record.controls)
        declined_cases = {_case_of(state, answer) for answer in declined if answer.order < last_reported}
        hits = np.array([control.matched for control in first])
        groups = np.array([control.group for control in first])
        yield Feedback(
            answers=record.answers_so_far,
            matched=sum(control.matched for control in latest),
            controls=len(latest),
            overall=share_of(hits, groups)._replace(cases=len(first)),
            missed=int((~hits).sum()),
            lifted=sum(control.matched and control.answer != control.expected for control in first),
            declined=len(declined_cases - {control.lesion for control in asked}),
            changed=len(asked) - len(first),
        )


def _first_on_each_case(steps: Iterable[Sequence[ScoredControl]]) -> list[ScoredControl]:
    first: dict[int, ScoredControl] = {}
    for control in chain.from_iterable(steps):
        first.setdefault(control.lesion, control)
    return list(first.values())


def _case_of(state: State, answer: Answer) -> int:
    return int(state.pool.lesion[state.questions.by_id[answer.question].image])


def _records_of(state: State, expert: str) -> list[FeedbackRecord]:
    """Return a reader's feedback. The controls of sent folders count as one more, from when they are merged."""
    log = state.log
    records = [record for record in log.feedback if record.expert == expert]
    sent = _blind_answers(state, expert, state.questions.sent_controls)
    if orders := sorted(answer.order for answer in sent if not _declines(state, answer)):
        records.append(FeedbackRecord(orders[-1], expert, tuple(orders), last_order=len(log.answers)))
        records.sort(key=lambda record: max(record.controls))
    return records


def _blind_answers(state: State, expert: str, controls: Iterable[int]) -> list[Answer]:
    """Return a reader's standing blind answers on those of the controls that feedback is about."""
    pool = state.pool
    reported_kind = [question for question in controls if _is_reported(pool, state.questions.by_id[question])]
    answers = map(state.log.standing, reported_kind)
    return [answer for answer in answers if answer and answer.expert == expert and answer.blind]


def _declines(state: State, answer: Answer) -> bool:
    """Return whether an answer declines to name a diagnosis, which is not a mistake."""
    return answer.value in (NoClass.UNSURE, NoClass.UNUSABLE) and answer.value not in state.settings.classes


def _scored(state: State, record: FeedbackRecord) -> list[ScoredControl]:
    pool = state.pool
    replaced = state.log.replaced
    controls = []
    for answer in map(state.log.answer, record.controls):
        question = state.questions.by_id[answer.question]
        if not _is_reported(pool, question):
            continue
        expected = question.expected or ""
        reference = pool.reference[question.image]
        control = ScoredControl(
            image=question.image,
            lesion=int(pool.lesion[question.image]),
            group=int(pool.group[question.image]),
            answer=answer.value,
            # While tables dispute a reference, the diagnosis that it was asked with holds.
            known=state.settings.classes[reference] if reference >= 0 else expected,
            expected=expected,
            changed_at=replaced[answer.order].order if answer.order in replaced else None,
        )
        controls.append(control)
    return controls


def _is_reported(pool: Pool, control: QuestionRecord) -> bool:
    """Return whether a control is of the kind that feedback is about: references, or else earlier answers."""
    return bool(pool.reference[control.image] != NONE) == pool.has_references

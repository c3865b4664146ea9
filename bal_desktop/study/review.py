"""Work done in the open: deciding disputes, correcting and discarding answers, and looking after the controls."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Protocol

import numpy as np

from bal_desktop.core import answering, blinding, sittings
from bal_desktop.core.fields import OTHER_DIAGNOSIS, still_valid
from bal_desktop.core.pool import NONE
from bal_desktop.core.state import State
from bal_desktop.diagnoses import ClassMatcher
from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike
from bal_desktop.reports import cases
from bal_desktop.reports.cases import Case
from bal_desktop.reports.own_cases import own_case
from bal_desktop.store import events
from bal_desktop.store.questions import REVIEW_BATCH, Placement, QuestionRecord, Reason, Role, Slot
from bal_desktop.store.records import Answer, Part
from bal_desktop.study.loop import Loop

MAX_REASON = 500


class Identified(Protocol):
    """A question or a case: anything that names its picture."""

    @property
    def sha256(self) -> str:
        """The hash of a file that holds the picture."""


class Review:
    """The methods of `Study.review`."""

    def __init__(self, state: State, loop: Loop) -> None:
        self._state = state
        self._loop = loop

    def disputed(self) -> list[Case]:
        """List the images whose answers or tables disagree. A second reader sees only those they have answered."""
        return cases.disputed_cases(self._state)

    def decided(self) -> list[Case]:
        """List the images that a decision has settled."""
        return cases.decided_cases(self._state)

    def decide(
        self, case: Case, answer: str, fields: Mapping[str, object] | None = None, *, whole_case: bool = False
    ) -> None:
        """Settle a case, knowing the answers about it. A later decision replaces this one.

        `fields` and `whole_case` are as in `Study.answer`.
        """
        state = self._state
        image = image_of(state, case)
        value, values = answering.checked(state, answer, fields)
        sitting = sittings.current_sitting(state)
        weighed = [earlier.id for earlier in answering.answers_to_weigh(state, image, is_correction=False)]
        decision = events.Decided(value, sitting, values, bool(whole_case), weighed=weighed)
        self._revise(decision, target=review_question(state, image).key)

    def correct(
        self,
        path: PathLike | Identified,
        answer: str,
        fields: Mapping[str, object] | None = None,
        *,
        whole_case: bool = False,
    ) -> None:
        """Change the present reader's answer on a case outright. No earlier or later answer outvotes it.

        A reference keeps its diagnosis, and a control that is changed no longer counts. Neither shows in this call.

        Args:
            path: Any view of the case, by its path within the pool. A case or a question will do too.
            answer: A class, "other", "unsure" or "unusable".
            fields: What to record with it. By default the reader's last fields stay, but for a named diagnosis.
            whole_case: As in `Study.answer`.
        """
        state = self._state
        state.database.check_writable()
        image = _image_at(state, path) if isinstance(path, str | os.PathLike) else image_of(state, path)
        if fields is None:
            earlier = own_case(state, image)
            fields = still_valid(state.settings.recorded_fields, earlier.fields if earlier else {})
            fields.pop(OTHER_DIAGNOSIS.name, None)
        value, values = answering.checked(state, answer, fields)
        sitting = sittings.current_sitting(state)
        replaces = [earlier.id for earlier in answering.answers_at_odds(state, image, value)]
        weighed = [earlier.id for earlier in answering.answers_to_weigh(state, image, is_correction=True)]
        blinding.reveal(state, state.pool.views_of(image).tolist(), with_references=False)
        question = review_question(state, image, Reason.CORRECTION)
        self._revise(events.Decided(value, sitting, values, bool(whole_case), replaces, weighed), target=question.key)

    def undo(self, *, correction: bool = False) -> Path | None:
        """Withdraw the present reader's last decision, or their last correction, and return the path of its image."""
        state = self._state
        last = self._last_decision(correction=correction)
        if last is None:
            return None
        self._revise(events.Undone(), target=last.id)
        return state.image_folder / state.pool.paths[state.questions.by_id[last.question].image]

    def can_undo(self, *, correction: bool = False) -> bool:
        """Return whether `undo` has anything to withdraw."""
        return self._last_decision(correction=correction) is not None

    def discard(self, *, batch: int | None = None, sitting: int | None = None) -> None:
        """Set aside the answers given so far in a batch or a sitting, by its number in the answers export.

        They stay in the log, and their images can be asked again. Controls among them still count towards proficiency.
        """
        log = self._state.log
        part = _part(batch, sitting)
        answers = [
            answer.id
            for answer in log.answers
            if part.sitting == answer.sitting or part.batch == self._state.questions.by_id[answer.question].batch
        ]
        if not answers:
            raise InputError(f"There are no answers in {_name_of(part)}.")
        sitting_id = None if part.sitting is None else log.sitting_ids[part.sitting - 1]
        self._revise(events.Discarded(answers, batch=part.batch, sitting=sitting_id))

    def restore(self, *, batch: int | None = None, sitting: int | None = None) -> None:
        """Let the answers of a discarded batch or sitting count again."""
        part = _part(batch, sitting)
        if part not in self._state.log.discards:
            raise InputError(f"{_name_of(part).capitalize()} is not discarded.")
        self._revise(events.DiscardLifted(), target=self._state.log.discards[part].id)

    def is_discarded(self, *, batch: int | None = None, sitting: int | None = None) -> bool:
        """Return whether that batch or sitting is discarded."""
        return _part(batch, sitting) in self._state.log.discards

    def references(self) -> list[Case]:
        """List the references. One that can still be a control comes without its class and its answers."""
        return cases.reference_cases(self._state)

    def retire(self, case: Case, retired: bool = True) -> None:
        """Stop asking a reference as a control, or bring it back. The answers that it has had still count.

        One that a reader missed is still put once to each other reader.
        """
        key = self._state.catalogue.keys[image_of(self._state, case)]
        self._revise(events.Retired(retired=bool(retired)), target=key)

    def correct_reference(self, case: Case, diagnosis: str, reason: str = "") -> None:
        """Set a reference's diagnosis on purpose, and that of its lesion's other references.

        It settles a dispute between tables, and no later table changes it. Answers on the case are then held against
        the new diagnosis, and the report counts the misses that this changed. The present reader is not asked the case
        again. `reason` stays in the log; it is the place for the record that the diagnosis comes from.
        """
        state = self._state
        pool = state.pool
        image = image_of(self._state, case)
        if pool.reference[image] == NONE:
            raise InputError(f"{case.path.name} is not a reference. Add its diagnosis from a table.")
        classes = state.settings.classes
        value = ClassMatcher(classes).class_of(diagnosis) if isinstance(diagnosis, str) else None
        if value is None:
            raise InputError(f"{diagnosis!r} is not a class of this study. Give one of: {', '.join(classes)}.")
        if not isinstance(reason, str) or len(reason) > MAX_REASON:
            raise InputError(f"The reason must be a text of at most {MAX_REASON} characters.")

        if not state.log.expert:
            sittings.begin_sitting(state)
        views = np.flatnonzero((pool.lesion == pool.lesion[image]) & (pool.reference != NONE))
        keys = [state.catalogue.keys[view] for view in views]
        self._revise(events.ReferenceCorrected(keys, value, reason.strip()))

    def reveal(self, images: Iterable[int], *, with_references: bool = False) -> None:
        """Log that the reader was shown these images' predictions or labels. Images are numbered as in an inspection.

        `with_references` says that the classes of controls were shown too, which retires them for good.
        """
        if blinding.reveal(self._state, checked_images(self._state, images), with_references=with_references):
            self._loop.queue.drop_plans(keep_batch=True)

    def _last_decision(self, *, correction: bool) -> Answer | None:
        log = self._state.log
        questions = self._state.questions.in_batch(REVIEW_BATCH)
        of_the_kind = [question.id for question in questions if (question.reason == Reason.CORRECTION) == correction]
        standing = filter(None, map(log.standing, of_the_kind))
        return max((answer for answer in standing if answer.expert == log.expert), default=None)

    def _revise(self, body: events.Body, *, target: str = "") -> None:
        self._state.log.record(body, target=target)
        self._loop.revise()


def image_of(state: State, case: Identified) -> int:
    """Return the number of a case's image, or raise `InputError` if it is not the study's."""
    image = state.catalogue.image_of(getattr(case, "sha256", ""))
    if image is None:
        raise InputError("That is not one of this study's images.")
    return image


def review_question(state: State, image: int, reason: Reason | None = None) -> QuestionRecord:
    """Save a question outside any batch, for a decision, a correction or a note to be about."""
    position = len(state.questions.in_batch(REVIEW_BATCH))
    (question,) = state.questions.save([Placement(REVIEW_BATCH, position, Slot(image, Role.REVIEW, reason=reason))])
    return question


def _image_at(state: State, path: PathLike) -> int:
    file = Path(path)
    within = file.relative_to(state.image_folder) if file.is_relative_to(state.image_folder) else file
    image = state.catalogue.image_by_path().get(within.as_posix())
    if image is None:
        raise InputError(f"The study has no image {file}. Give its path within the pool, as the labels export does.")
    return image


def checked_images(state: State, images: Iterable[int]) -> list[int]:
    """Return image numbers as plain integers, or raise `InputError` for anything that is no image's number."""
    count = len(state.pool)
    numbers: list[int] = []
    for image in images:
        if isinstance(image, bool) or not isinstance(image, Integral) or not 0 <= int(image) < count:
            raise InputError(f"{image!r} is not an image's number. They are whole numbers below {count:,}.")
        numbers.append(int(image))
    return numbers


def _part(batch: int | None, sitting: int | None) -> Part:
    if isinstance(batch, Integral) and sitting is None:
        return Part(batch=int(batch), sitting=None)
    if isinstance(sitting, Integral) and batch is None:
        return Part(batch=None, sitting=int(sitting))
    raise InputError("Name either a batch or a sitting, by its number in the answers export.")


def _name_of(part: Part) -> str:
    return f"batch {part.batch}" if part.sitting is None else f"sitting {part.sitting}"

"""A reader's own answers, flags and notes, case by case. Nothing here depends on a role, a label or a prediction."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bal_desktop.core.state import State
from bal_desktop.store.events import FieldValue
from bal_desktop.store.records import Answer

NOTE_SEPARATOR = " | "


class OwnCase(NamedTuple):
    """A case that the reader has answered, flagged or written a note on."""

    number: int
    """Its place among the reader's cases, from 1."""
    path: Path
    sha256: str
    answers: tuple[Answer, ...]
    """Those that count, oldest first. One that has been corrected is left out."""
    corrected: tuple[Answer, ...]
    flagged: bool
    note: str
    """The notes from each time that the case was asked, as one text."""

    @property
    def latest(self) -> Answer | None:
        """The reader's last word: their last correction or decision, or else their last answer."""
        deliberate = [answer for answer in self.answers if answer.is_deliberate]
        return max(deliberate or self.answers, default=None)

    @property
    def times(self) -> list[str]:
        """When the case was answered or corrected, oldest first."""
        return [answer.time for answer in sorted([*self.answers, *self.corrected])]

    @property
    def answer(self) -> str | None:
        """What the reader takes the case to be, if they have said."""
        return self.latest.value if self.latest else None

    @property
    def fields(self) -> Mapping[str, FieldValue]:
        """What they recorded with that."""
        return self.latest.fields if self.latest else {}


def own_questions(state: State) -> dict[int, list[int]]:
    """Return the questions that the present reader has worked on, by lesion. Both are in the order of first meeting."""
    log = state.log
    questions = [question for question, author in log.touched.items() if author in ("", log.expert)]
    lesions = state.pool.lesion[[state.questions.by_id[question].image for question in questions]]
    by_lesion = defaultdict(list)
    for lesion, question in zip(lesions.tolist(), questions, strict=True):
        by_lesion[lesion].append(question)
    return dict(by_lesion)


def own_cases(state: State) -> list[OwnCase]:
    """List the present reader's cases, oldest first."""
    discarded = state.log.discarded
    numbered = enumerate(own_questions(state).values(), start=1)
    cases = [_case(state, number, questions, discarded) for number, questions in numbered]
    return [case for case in cases if case.answers or case.flagged or case.note]


def own_case(state: State, image: int) -> OwnCase | None:
    """Return an image's case, if the present reader has ever worked on it."""
    questions = own_questions(state)
    lesion = int(state.pool.lesion[image])
    if lesion not in questions:
        return None
    number = list(questions).index(lesion) + 1
    return _case(state, number, questions[lesion], state.log.discarded)


def _case(state: State, number: int, questions: Sequence[int], discarded: Container[int]) -> OwnCase:
    log = state.log
    image = state.questions.by_id[questions[0]].image
    standing = sorted(answer for answer in map(log.standing, questions) if answer and answer.order not in discarded)
    # The log would not do: it keeps counting a miss that was studied, which would set a control apart here.
    decided = max((answer for answer in standing if answer.is_deliberate), default=None)
    corrected = [answer for answer in standing if decided and answer < decided and answer.value != decided.value]
    notes = filter(None, map(log.notes.get, questions))
    return OwnCase(
        number=number,
        path=state.image_folder / state.catalogue.paths[image],
        sha256=state.catalogue.hashes[image],
        answers=tuple(answer for answer in standing if answer not in corrected),
        corrected=tuple(corrected),
        flagged=not log.flagged.isdisjoint(questions),
        note=NOTE_SEPARATOR.join(dict.fromkeys(notes)),
    )

"""Work done in the open: deciding disputes, discarding answers, and looking after the controls."""

import json
from collections.abc import Callable, Iterable

import numpy as np

from bal_desktop.arrays import Bools
from bal_desktop.core import sittings
from bal_desktop.core.classes import checked_answer
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.reports.cases import Case
from bal_desktop.scheduling.controls import contradicted
from bal_desktop.store.log import Kind
from bal_desktop.store.questions import Role, Slot

REVIEW_BATCH = 0


class Review:
    def __init__(self, state: State, after_change: Callable[[], None], after_reveal: Callable[[], None]) -> None:
        self._state, self._after_change, self._after_reveal = state, after_change, after_reveal

    def disputed(self) -> list[Case]:
        labels = self._state.snapshot().labels
        return self._cases((labels.status == Status.DISPUTED) & (labels.source == Source.EXPERT))

    def decided(self) -> list[Case]:
        history = self._state.snapshot().history
        return self._cases(history.images(history.has_role(Role.REVIEW) & history.answered, len(self._state.pool)))

    def decide(self, case: Case, answer: str) -> None:
        """Settle an image, knowing the answers about it. A later decision replaces this one."""
        state = self._state
        state.check_writable()
        image, value = self._image(case), checked_answer(state.settings.classes, answer)
        sittings.rest_if_paused(state)
        position = len(state.batches.members(REVIEW_BATCH))
        (question,) = state.batches.save([(REVIEW_BATCH, position, Slot(image, Role.REVIEW))])
        self._record(Kind.DECISION, value, question.id)

    def discard(self, *, batch: int | None = None, sitting: int | None = None) -> None:
        """Set aside the answers given in it so far. They stay in the log, and their images can be asked again."""
        name, questions = part_name(batch, sitting), self._state.batches.questions
        orders = [
            answer.order
            for answer in self._state.log.answers
            if sitting == answer.sitting or batch == questions[answer.question].batch
        ]
        if not orders:
            raise InputError(f"There are no answers in {name}.")
        self._record(Kind.DISCARD, json.dumps([name, orders]))

    def restore(self, *, batch: int | None = None, sitting: int | None = None) -> None:
        if not self.is_discarded(batch=batch, sitting=sitting):
            raise InputError(f"{part_name(batch, sitting).capitalize()} is not discarded.")
        self._record(Kind.RESTORE, part_name(batch, sitting))

    def is_discarded(self, *, batch: int | None = None, sitting: int | None = None) -> bool:
        return part_name(batch, sitting) in self._state.log.discards

    def references(self) -> list[Case]:
        return self._cases(self._state.pool.reference >= 0)

    def reveal(self, images: Iterable[int], *, with_references: bool = False) -> None:
        """Log that the reader was shown these images' predictions or labels. Images are numbered as in an inspection.

        With references, the classes of controls were shown too, which retires them for good.
        """
        state, shown = self._state, np.zeros(len(self._state.pool), dtype=bool)
        shown[list(images)] = True
        controls = state.pool.same_lesion(shown) & (state.pool.reference >= 0) & with_references
        exposed = sorted(set(np.flatnonzero(controls).tolist()) - state.log.exposed)
        fresh = [
            image
            for image in np.flatnonzero(shown | controls).tolist()
            if (state.log.expert, image) not in state.log.revealed
        ]
        if fresh or exposed:
            state.check_writable()
            if not state.log.expert:
                sittings.begin_sitting(state, None, None)
            state.log.record(Kind.REVEAL, value=json.dumps([fresh, exposed]))
            self._after_reveal()

    def retire(self, case: Case, retired: bool = True) -> None:
        """The control is no longer asked and no longer counts towards proficiency. It stays a reference."""
        self._record(Kind.RETIRE if retired else Kind.REINSTATE, str(self._image(case)))

    def _cases(self, wanted: Bools) -> list[Case]:
        state, snapshot = self._state, self._state.snapshot()
        pool, history, flagged = snapshot.pool, snapshot.history, contradicted(snapshot)
        answers = state.answers_by_image(history.take(history.answered & wanted[history.image]))
        return [
            Case(
                path=state.image_folder / pool.paths[image],
                sha256=pool.hashes[image],
                answers=tuple(answers[image]),
                reference=state.settings.classes[pool.reference[image]] if pool.reference[image] >= 0 else None,
                retired=image in state.log.retired or image in state.log.exposed,
                contradicted=bool(flagged[image]),
                exposed=image in state.log.exposed,
            )
            for image in np.flatnonzero(wanted & pool.present).tolist()
        ]

    def _image(self, case: Case) -> int:
        image = self._state.catalogue.image_of(case.sha256)
        if image is None:
            raise InputError("That is not one of this study's images.")
        return image

    def _record(self, kind: Kind, value: str, question: int | None = None) -> None:
        self._state.check_writable()
        self._state.log.record(kind, question, value)
        self._after_change()


def part_name(batch: int | None, sitting: int | None) -> str:
    if (batch is None) == (sitting is None):
        raise InputError("Name either a batch or a sitting, by its number in the answers export.")
    return f"batch {batch}" if sitting is None else f"sitting {sitting}"

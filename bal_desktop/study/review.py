"""Work done in the open: deciding disputes, discarding answers, and looking after the controls."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bal_desktop.errors import InputError
from bal_desktop.store.batches import Role, Slot
from bal_desktop.store.log import Answer, Kind
from bal_desktop.study.classes import checked_answer, spellings
from bal_desktop.study.controls import contradicted
from bal_desktop.study.labels import Source, Status
from bal_desktop.study.state import State
from bal_desktop.tables import read_labels

REVIEW_BATCH = 0


class Case(NamedTuple):
    """An image with the answers about it."""

    path: Path
    sha256: str
    answers: tuple[Answer, ...]
    reference: str | None = None
    retired: bool = False
    contradicted: bool = False


def disputed(state: State) -> list[Case]:
    labels = state.snapshot().labels
    return cases(state, np.flatnonzero((labels.status == Status.DISPUTED) & (labels.source == Source.EXPERT)).tolist())


def references(state: State) -> list[Case]:
    return cases(state, np.flatnonzero(state.pool.reference >= 0).tolist())


def cases(state: State, images: list[int]) -> list[Case]:
    snapshot = state.snapshot()
    pool, history, flagged = snapshot.pool, snapshot.history, contradicted(snapshot)
    answers: dict[int, list[Answer]] = {image: [] for image in images if pool.present[image]}
    rows = history.only(history.answered & np.isin(history.image, list(answers)))
    for image, order in zip(rows.image.tolist(), rows.order.tolist(), strict=True):
        answers[image].append(state.log.answers[order - 1])
    return [
        Case(
            path=state.image_folder / pool.paths[image],
            sha256=pool.hashes[image],
            answers=tuple(given),
            reference=state.settings.classes[pool.reference[image]] if pool.reference[image] >= 0 else None,
            retired=image in state.log.retired,
            contradicted=bool(flagged[image]),
        )
        for image, given in answers.items()
    ]


def decide(state: State, case: Case, answer: str) -> None:
    image, value = _image(state, case), checked_answer(state.settings.classes, answer)
    position = len(state.batches.members(REVIEW_BATCH))
    (question,) = state.batches.save([(REVIEW_BATCH, position, Slot(image, Role.REVIEW))])
    state.log.record(Kind.DECISION, question.id, value)


def retire(state: State, case: Case, retired: bool) -> None:
    state.log.record(Kind.RETIRE if retired else Kind.REINSTATE, value=str(_image(state, case)))


def add_references(state: State, table: Path) -> int:
    hashes = {path: record.sha256 for path, record in state.catalogue.files.items() if record.sha256}
    classes: dict[str, str] = {}
    for path, name in read_labels(table, hashes, spellings(state.settings.classes)).items():
        if classes.setdefault(hashes[path], name) != name:
            raise InputError(
                f"{table.name} gives {path} and an identical file different diagnoses. Keep the right one."
            )
    state.catalogue.set_references(classes)
    return len(classes)


def part_name(batch: int | None, sitting: int | None) -> str:
    if (batch is None) == (sitting is None):
        raise InputError("Name either a batch or a sitting, by its number in the answers export.")
    return f"batch {batch}" if sitting is None else f"sitting {sitting}"


def discard(state: State, batch: int | None, sitting: int | None) -> None:
    """Only the answers given so far: later ones in the same batch or sitting count as usual."""
    name, questions = part_name(batch, sitting), state.batches.questions
    answers = state.log.answers
    orders = [
        answer.order for answer in answers if sitting == answer.sitting or batch == questions[answer.question].batch
    ]
    if not orders:
        raise InputError(f"There are no answers in {name}.")
    state.log.record(Kind.DISCARD, value=json.dumps([name, orders]))


def restore(state: State, batch: int | None, sitting: int | None) -> None:
    name = part_name(batch, sitting)
    if name not in state.log.discards:
        raise InputError(f"{name.capitalize()} is not discarded.")
    state.log.record(Kind.RESTORE, value=name)


def _image(state: State, case: Case) -> int:
    image = state.catalogue.image_of(case.sha256)
    if image is None:
        raise InputError("That is not one of this study's images.")
    return image

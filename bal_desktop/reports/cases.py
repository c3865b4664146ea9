"""Images with the answers about them, as far as the present reader may see those."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools
from bal_desktop.core import blinding
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.pool import CONFLICT, NONE
from bal_desktop.core.state import State
from bal_desktop.scheduling.controls import contradicted
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.log import Answer, ReferenceCorrection
from bal_desktop.store.questions import Role


class Case(NamedTuple):
    """An image with the answers about it."""

    path: Path
    sha256: str
    answers: tuple[Answer, ...]
    reference: str | None
    blinded: bool
    """It can still be a control. Its class and its answers are then left out, and its image must not be shown."""
    retired: bool
    contradicted: bool
    exposed: bool
    """Its reference has been shown, so it cannot be a control again."""
    in_tables: tuple[str, ...]
    """The diagnoses that tables gave it, unless it is blinded."""
    in_dispute: bool
    """Its tables disagree, so it is no reference until somebody corrects it."""
    correction: ReferenceCorrection | None
    """Its diagnosis as it was set on purpose, unless it is blinded."""


def disputed_cases(state: State) -> list[Case]:
    """List the disputed images that the present reader may see."""
    labels = state.snapshot().labels
    cases = _cases(state, (labels.status == Status.DISPUTED) & (labels.source == Source.EXPERT))
    return [case for case in cases if blinding.may_see_dispute(state.log, case.answers)]


def decided_cases(state: State) -> list[Case]:
    """List the images that have a decision, which is then the last of their answers."""
    history = state.snapshot().history
    decided = history.images(history.has_role(Role.REVIEW) & history.answered, len(state.pool))
    return [case for case in _cases(state, decided) if not case.blinded]


def reference_cases(state: State) -> list[Case]:
    """List the references, and the images whose tables disagree."""
    return _cases(state, state.pool.reference != NONE)


def count_corrected(state: State) -> int:
    """Count the references whose diagnosis was set on purpose to something else than their tables agreed on."""
    in_tables = _diagnoses_in_tables(state)
    return sum(in_tables[image] != [correction.value] for image, correction in state.log.corrections.items())


def _diagnoses_in_tables(state: State) -> dict[int, list[str]]:
    diagnoses = defaultdict(list)
    for image, name in state.catalogue.facts[FactKind.REFERENCE].pairs():
        diagnoses[image].append(name)
    return diagnoses


def _cases(state: State, wanted: Bools) -> list[Case]:
    log = state.log
    snapshot = state.snapshot()
    pool = snapshot.pool
    history = snapshot.history
    is_contradicted = contradicted(snapshot)
    is_spent = is_contradicted & history.images(history.answered & (history.expert == snapshot.expert), len(pool))
    in_tables = _diagnoses_in_tables(state)
    answers = state.answers_by_image(history.take(history.answered & wanted[history.image]))

    cases = []
    for image in np.flatnonzero(wanted & pool.present).tolist():
        reference = state.settings.classes[pool.reference[image]] if pool.reference[image] >= 0 else None
        blinded = bool(reference) and not blinding.may_see_reference(log, image, spent=bool(is_spent[image]))
        case = Case(
            path=state.image_folder / pool.paths[image],
            sha256=pool.hashes[image],
            answers=() if blinded else tuple(answers[image]),
            reference=None if blinded else reference,
            blinded=blinded,
            retired=image in log.retired or image in log.exposed,
            contradicted=bool(is_contradicted[image]),
            exposed=image in log.exposed,
            in_tables=() if blinded else tuple(in_tables[image]),
            in_dispute=bool(pool.reference[image] == CONFLICT),
            correction=None if blinded else log.corrections.get(image),
        )
        cases.append(case)
    return cases

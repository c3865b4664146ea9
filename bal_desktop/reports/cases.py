"""Images with the answers about them, as far as the present reader may see those."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools
from bal_desktop.core import blinding
from bal_desktop.core.blinding import contradicted
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.pool import CONFLICT, NONE, Pool
from bal_desktop.core.state import State
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.records import Answer, ReferenceCorrection


class Case(NamedTuple):
    """An image with the answers about it, or on the Review page about any view of its lesion."""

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
    tables_disagree: tuple[str, ...]
    """The classes that tables gave its lesion, as references or else as labels, if they gave it several."""
    notes: tuple[tuple[str, str], ...]
    """Each note on its lesion, with its author first, unless it is blinded."""

    @property
    def decision(self) -> Answer | None:
        """Its last decision or correction, if it has one."""
        return max((answer for answer in self.answers if answer.is_deliberate), default=None)


def disputed_cases(state: State) -> list[Case]:
    """List the disputed cases that the present reader may see."""
    labels = state.snapshot().labels
    disputed = (labels.status == Status.DISPUTED) & (labels.source != Source.SAME_LESION)
    by_readers = disputed & (labels.source == Source.EXPERT)
    cases = _cases(state, (disputed & ~by_readers) | _one_view_each(state.pool, by_readers), whole_lesions=True)
    return [case for case in cases if blinding.may_see_dispute(state.log, case.answers)]


def decided_cases(state: State) -> list[Case]:
    """List the cases that a decision has settled. A correction is not listed, as that of a control could not be."""
    snapshot = state.snapshot()
    history = snapshot.history
    decided = history.images(history.deliberate & ~history.corrects, len(state.pool))
    decided &= snapshot.labels.status != Status.DISPUTED
    cases = _cases(state, _one_view_each(state.pool, decided), whole_lesions=True)
    return [case for case in cases if not case.blinded and blinding.may_see_dispute(state.log, case.answers)]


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


def _classes_in_dispute(state: State) -> dict[int, tuple[str, ...]]:
    """Return the classes of each lesion on which tables disagree."""
    pool = state.pool
    in_dispute = {}
    for kind, classes in ((FactKind.IMPORTED, pool.imported), (FactKind.REFERENCE, pool.reference)):
        names = defaultdict(set)
        for image, name in state.catalogue.facts[kind].pairs():
            if classes[image] == CONFLICT:
                names[int(pool.lesion[image])].add(name)
        in_dispute.update({lesion: tuple(sorted(own)) for lesion, own in names.items()})
    return in_dispute


def _notes_by_lesion(state: State) -> dict[int, list[tuple[str, str]]]:
    notes = defaultdict(list)
    for question, text in state.log.notes.items():
        if text:
            lesion = state.pool.lesion[state.questions.by_id[question].image]
            notes[int(lesion)].append((state.log.touched[question], text))
    return notes


def _one_view_each(pool: Pool, images: Bools) -> Bools:
    """Keep the first present image of each lesion."""
    present = np.flatnonzero(images & pool.present)
    return pool.mask(pool.first_views(present))


def _cases(state: State, wanted: Bools, *, whole_lesions: bool = False) -> list[Case]:
    log = state.log
    snapshot = state.snapshot()
    pool = snapshot.pool
    history = snapshot.history
    is_contradicted = contradicted(snapshot)
    is_spent = is_contradicted & history.images(history.answered & (history.expert == snapshot.expert), len(pool))
    in_tables = _diagnoses_in_tables(state)
    in_dispute = _classes_in_dispute(state)
    notes = _notes_by_lesion(state)
    previewed = blinding.previewed(state)
    owner = pool.lesion if whole_lesions else np.arange(len(pool))
    rows = history.take(history.answered & np.isin(owner[history.image], owner[wanted]))
    answers = state.answers_by_image(replace(rows, image=owner[rows.image]))

    cases = []
    for image in np.flatnonzero(wanted & pool.present).tolist():
        reference = state.settings.classes[pool.reference[image]] if pool.reference[image] >= 0 else None
        blinded = bool(reference) and not blinding.may_see_reference(log, image, spent=bool(is_spent[image]))
        case = Case(
            path=state.image_folder / pool.paths[image],
            sha256=pool.hashes[image],
            answers=() if blinded else tuple(answers[owner[image]]),
            reference=None if blinded else reference,
            blinded=blinded,
            retired=image in log.retired or image in log.exposed or image in previewed,
            contradicted=bool(is_contradicted[image]),
            exposed=image in log.exposed or image in previewed,
            in_tables=() if blinded else tuple(in_tables[image]),
            in_dispute=bool(pool.reference[image] == CONFLICT),
            correction=None if blinded else log.corrections.get(image),
            tables_disagree=() if blinded else in_dispute.get(int(pool.lesion[image]), ()),
            notes=() if blinded else tuple(notes[int(pool.lesion[image])]),
        )
        cases.append(case)
    return cases

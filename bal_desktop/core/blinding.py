"""What a reader may see, and what follows from having seen more.

While labelling, a reader sees no prediction, no role and no answer from an earlier batch, and a control looks like any
question. Nobody is unblinded without having chosen it, and what they then see is logged. Every such rule is here, and
the reports apply them before anything reaches a page. `clinical_metadata` judges the columns shown with a question.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from bal_desktop.arrays import Bools, tally
from bal_desktop.core.pool import Pool
from bal_desktop.core.sittings import begin_sitting
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.events import Revealed
from bal_desktop.store.log import AnswerLog
from bal_desktop.store.questions import Role
from bal_desktop.store.records import Answer

# What a reader may see.


def is_own(log: AnswerLog, question: int) -> bool:
    """Return whether the present reader may see a question. Another's answers, notes and flags are not shown."""
    return log.touched.get(question, "") in ("", log.expert)


def may_see_dispute(log: AnswerLog, answers: Sequence[Answer]) -> bool:
    """Return whether the present reader may see these answers. One who gives second opinions answers blind first."""
    return not (log.only_disputed or log.overlap) or any(answer.expert == log.expert for answer in answers)


def may_see_reference(log: AnswerLog, image: int, *, spent: bool) -> bool:
    """Return whether a reference may be shown with its class, which is only once this reader will not be asked it.

    `spent` says that they have answered it, and that the answers keep contradicting it.
    """
    correction = log.corrections.get(image)
    is_own_correction = correction is not None and correction.expert == log.expert
    return spent or is_own_correction or image in log.exposed or (log.expert, image) in log.studied


def may_know_diagnosis(state: State, image: int) -> bool:
    """Return whether the present reader has had any way to see a reference's class."""
    spent = bool(contradicted(state.snapshot())[image])
    return may_see_reference(state.log, image, spent=spent) or image in previewed(state)


def contradicted(snapshot: Snapshot) -> Bools:
    """Mark the references that two or more answers put in one other class, with none in favour."""
    reference = snapshot.pool.reference
    evidence = snapshot.evidence.take(snapshot.evidence.reference >= 0)
    images, index_t = np.unique(evidence.image, return_inverse=True)
    votes_ic = tally(index_t, evidence.answer, (len(images), evidence.classes))
    in_favour = votes_ic[np.arange(len(images)), reference[images]]
    return snapshot.pool.mask(images[(votes_ic.max(1) >= 2) & (in_favour == 0)])


def blinded_images(pool: Pool, exposed: Collection[int]) -> Bools:
    """Mark the images whose class and prediction stay hidden: references that can be controls, and their lesions.

    The prediction of a model that trained on one would give it away too.
    """
    return pool.same_lesion((pool.reference >= 0) & ~pool.mask(exposed))


def would_unblind(snapshot: Snapshot, shows_class: Bools) -> Bools:
    """Mark the images whose tile must be logged: it shows a class, or that a coming question is a control."""
    history = snapshot.history
    coming = history.images(history.waiting, len(snapshot.pool))
    return shows_class | (coming & control_images(snapshot))


def control_images(snapshot: Snapshot) -> Bools:
    """Mark the references, and the images that have been chosen as controls."""
    history = snapshot.history
    return (snapshot.pool.reference >= 0) | history.images(history.has_role(Role.CONTROL), len(snapshot.pool))


# Figures about the reader move in steps. One that moved with each answer, or stood still, would mark the controls.


def in_finished_batch(snapshot: Snapshot) -> Bools:
    """Mark the rows of the history whose batch the present reader has finished."""
    history = snapshot.history
    still_open = history.waiting & snapshot.pool.present[history.image] & (history.expert == snapshot.expert)
    return ~np.isin(history.batch, history.batch[still_open])


def disclosed(state: State) -> Snapshot:
    """Return the study up to the last finished batch, without the controls that still await their feedback."""
    snapshot = state.snapshot()
    history = snapshot.history
    reported = [state.log.answer(order).question for feedback in state.log.feedback for order in feedback.controls]
    reported += state.questions.sent_controls
    gets_feedback = (snapshot.pool.reference[history.image] >= 0) == snapshot.pool.has_references
    awaits_feedback = history.has_role(Role.CONTROL) & gets_feedback & ~np.isin(history.question, reported)
    return replace(snapshot, history=history.take(~awaits_feedback & in_finished_batch(snapshot)))


# Unblinding.


def references_behind(pool: Pool, images: Iterable[int]) -> set[int]:
    """Return the references that showing these images with their classes gives away."""
    references = pool.same_lesion(pool.mask(images)) & (pool.reference >= 0)
    return set(np.flatnonzero(references).tolist())


def reveal(state: State, images: Collection[int], *, with_references: bool) -> bool:
    """Log that the present reader was shown these images' predictions or labels, and return whether that was news.

    `with_references` says that the classes of references were shown too, which retires them as controls for good.
    """
    log = state.log
    references = references_behind(state.pool, images) if with_references else set()
    newly_seen = sorted(image for image in references.union(images) if is_blind(log, image))
    newly_exposed = sorted(references - log.exposed)
    if not newly_seen and not newly_exposed:
        return False
    if not log.expert:
        begin_sitting(state)
    keys = state.catalogue.keys
    log.record(Revealed([keys[image] for image in newly_seen], [keys[image] for image in newly_exposed]))
    return True


def is_blind(log: AnswerLog, image: int) -> bool:
    """Return whether the present reader has never been shown an image's prediction or label."""
    return (log.expert, image) not in log.revealed


def seen_by(log: AnswerLog, expert: str) -> set[int]:
    """Return the images whose prediction or label a reader has been shown."""
    return {image for reader, image in log.revealed if reader == expert}


def unfit_as_controls(state: State, expert: str) -> set[int]:
    """Return the images that cannot measure a reader: retired ones, and those that they may know.

    A retired reference that somebody missed is still put once to each other reader, who would otherwise be spared
    the hard cases.
    """
    log = state.log
    retired = log.retired
    if retired:
        snapshot = state.snapshot()
        history = snapshot.history
        missed = history.answered & (history.answer != snapshot.pool.reference[history.image])
        own = ~history.waiting & (history.expert == log.number_of(expert))
        still_to_ask = np.setdiff1d(history.image[missed & history.names_diagnosis], history.image[own])
        retired = retired - set(still_to_ask.tolist())
    return retired | log.exposed | previewed(state) | seen_by(log, expert)


def previewed(state: State) -> set[int]:
    """Return the images of the lesions that somebody saw beside their diagnoses while adding a table."""
    pool = state.pool
    return set(np.flatnonzero(pool.same_lesion(pool.mask(state.catalogue.facts[FactKind.PREVIEWED].images))).tolist())

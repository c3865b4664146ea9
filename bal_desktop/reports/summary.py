"""A study in a few numbers."""

from typing import NamedTuple

import numpy as np

from bal_desktop.core.labels import Source, Status, word
from bal_desktop.core.pool import CONFLICT
from bal_desktop.core.scanning import Skipped, has_files
from bal_desktop.core.snapshot import Round, Snapshot
from bal_desktop.core.state import State
from bal_desktop.scheduling.controls import contradicted
from bal_desktop.scheduling.feedback import Feedback, feedback_so_far
from bal_desktop.store.questions import Role


class Summary(NamedTuple):
    images: int
    """Identical files count once."""
    skipped: list[Skipped]
    references: int
    answers: int
    statuses: dict[str, int]
    """Of the images that an expert answered, references aside."""
    same_lesion: int
    imported: int
    last_round: Round | None
    last_feedback: Feedback | None
    has_references: bool
    warnings: list[str]


def summarise(state: State, snapshot: Snapshot, *, whole_batches: bool = False) -> Summary:
    pool, labels = snapshot.pool, snapshot.labels
    history = snapshot.history
    rows = ~history.waiting & (snapshot.in_finished_batch | (not whole_batches))
    counted = pool.present & pool.same_lesion(history.images(rows, len(pool)) | pool.given)
    by_expert = labels.status[counted & (labels.source == Source.EXPERT)]
    feedback = feedback_so_far(state, state.log.expert)
    return Summary(
        images=int(pool.present.sum()),
        skipped=sorted(map(Skipped._make, state.catalogue.skipped.items())),
        references=int((pool.present & (pool.reference >= 0)).sum()),
        answers=int((rows & ~history.has_role(Role.REVIEW)).sum()),
        statuses={word(status): int((by_expert == status).sum()) for status in Status if status},
        same_lesion=int((counted & (labels.source == Source.SAME_LESION)).sum()),
        imported=int((counted & (labels.source == Source.IMPORTED)).sum()),
        last_round=Round.from_saved(state.rounds.summaries[-1]) if state.rounds.summaries else None,
        last_feedback=feedback[-1] if feedback else None,
        has_references=state.pool.has_references,
        warnings=_warnings(state, snapshot),
    )


def _warnings(state: State, snapshot: Snapshot) -> list[str]:
    pool = snapshot.pool
    warnings = [
        f"{' and '.join(state.catalogue.copies[image]) or pool.paths[image]} are the same picture with different "
        "confirmed diagnoses, so neither is used as a reference."
        for image in np.flatnonzero(pool.reference == CONFLICT)
    ]
    if len(doubtful := np.setdiff1d(np.flatnonzero(contradicted(snapshot)), list(state.log.retired))):
        warnings.append(
            f"References that the answers keep contradicting: {len(doubtful)}, such as {pool.paths[doubtful[0]]}."
        )
    lost = np.flatnonzero(~pool.present & snapshot.history.images(snapshot.history.answered, len(pool)))
    if len(lost):
        warnings.append(
            f"Answered images that are no longer in the folder: {len(lost)}, such as {pool.paths[lost[0]]}. Their "
            "answers are kept, and their labels are exported again once the files return."
        )
    if not has_files(state.image_folder):
        warnings.append(
            f"The image folder {state.image_folder} is missing or empty. Files are named as they were last seen."
        )
    return warnings

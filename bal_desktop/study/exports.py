"""Labels and answers as CSV."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bal_desktop.study.labels import Source, Status, word
from bal_desktop.study.state import State
from bal_desktop.tables import write_csv
from bal_desktop.tables.writing import Cell

LABEL_COLUMNS = ["image", "label", "status", "source", "confidence", "answers", "flagged", "entropy", "sha256"]
ANSWER_COLUMNS = [
    *("order", "image", "expert", "sitting", "role", "answer", "time", "seconds", "lapse_probability", "note"),
    *("withdrawn", "discarded", "tired_probability", "reason", "batch", "flagged", "sha256"),
]


def export_labels(state: State, file: Path, overwrite: bool) -> None:
    write_csv(file, LABEL_COLUMNS, sorted(_label_rows(state), key=lambda row: str(row[0])), overwrite=overwrite)


def export_answers(state: State, file: Path, overwrite: bool) -> None:
    write_csv(file, ANSWER_COLUMNS, _answer_rows(state), overwrite=overwrite)


def _label_rows(state: State) -> Iterator[list[Cell]]:
    snapshot = state.snapshot()
    labels, history = snapshot.labels, snapshot.history
    answers = np.bincount(history.image[history.answered], minlength=len(snapshot.pool)).tolist()
    flagged = {state.batches.questions[question].image for question in state.log.flagged}
    for image in flagged.union(np.flatnonzero(labels.status != Status.NONE).tolist()):
        for path in state.catalogue.copies[image]:
            yield [
                path,
                state.settings.classes[labels.label[image]] if labels.label[image] >= 0 else None,
                word(Status(labels.status[image]) or Status.OPEN),
                word(Source(labels.source[image])),
                float(labels.confidence[image]),
                answers[image],
                image in flagged,
                float(labels.entropy[image]),
                state.catalogue.hashes[image],
            ]


def _answer_rows(state: State) -> Iterator[list[Cell]]:
    log, catalogue = state.log, state.catalogue
    snapshot, discarded = state.snapshot(), log.discarded
    assessed = snapshot.history.order[snapshot.history.blind].tolist()
    lapse_probability = dict(zip(assessed, snapshot.assessment.lapse_t.tolist(), strict=True))
    tired_probability = dict(zip(assessed, snapshot.assessment.tired_t.tolist(), strict=True))
    for answer in log.answers:
        question = state.batches.questions[answer.question]
        # Another picture may have taken a lost file's name, and must not seem to be the one answered.
        suffix = "" if catalogue.copies[question.image] else " (missing)"
        yield [
            answer.order,
            catalogue.path[question.image] + suffix,
            answer.expert,
            answer.sitting,
            question.role,
            answer.value,
            answer.time,
            answer.seconds,
            lapse_probability.get(answer.order),
            log.notes.get(question.id),
            log.standing.get(question.id) != answer or answer.order in discarded,
            answer.order in discarded,
            tired_probability.get(answer.order),
            question.reason,
            question.batch,
            question.id in log.flagged,
            catalogue.hashes[question.image],
        ]

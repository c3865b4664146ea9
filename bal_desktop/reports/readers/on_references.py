"""Each reader on the references that they were asked as controls, beside the model on the same cases."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bal_desktop.core.pool import Pool
from bal_desktop.core.state import State
from bal_desktop.evaluation import MIN_CASES, Estimate
from bal_desktop.evaluation.intervals import share_of
from bal_desktop.scheduling.feedback import first_controls, last_feedback

if TYPE_CHECKING:
    from bal_desktop.training.results import Results


class OnReferences(NamedTuple):
    """The share of a reader's references that got the confirmed diagnosis. It is None while there are too few."""

    reader: str
    own: Estimate | None
    model: Estimate | None
    """On those of the same cases that measure the model, which has then not trained on them."""


def readers_on_references(state: State, results: "Results | None") -> list[OnReferences]:
    """Score everybody who has answered, as far as their feedback has come. Without references the list is empty."""
    if not state.pool.has_references:
        return []
    scores = []
    for reader in dict.fromkeys(answer.expert for answer in state.log.accepted):
        feedback = last_feedback(state, reader)
        lesions = [control.lesion for control in first_controls(state, reader)]
        model = _model_on(lesions, state.pool, results) if results and results.on_references else None
        scores.append(OnReferences(reader, feedback.overall if feedback else None, model))
    return scores


def _model_on(lesions: list[int], pool: Pool, results: "Results") -> Estimate | None:
    """Score the model on the references of those lesions. The views of one lesion share its weight."""
    lesion_n = pool.lesion[results.images]
    among_n = np.isin(lesion_n, lesions)
    cases, case_n, views = np.unique(lesion_n[among_n], return_inverse=True, return_counts=True)
    if len(cases) < MIN_CASES:
        return None
    right_n = results.cases.predicted == results.cases.truth
    estimate = share_of(right_n[among_n], results.cases.group[among_n], 1 / views[case_n])
    return estimate._replace(cases=len(cases))

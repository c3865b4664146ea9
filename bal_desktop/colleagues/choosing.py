"""Which cases and which controls a colleague is sent."""

from dataclasses import replace
from numbers import Integral

from bal_desktop.core import blinding
from bal_desktop.core.labels import Status
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.scheduling.controls import Controls, own_controls, usual_share
from bal_desktop.scheduling.monitor import Assessed
from bal_desktop.scheduling.overlap import doubtful_cases, shared_cases
from bal_desktop.scheduling.planner import QUESTIONS_A_CONTROL

ANSWERED = "answered"
DISPUTED = "disputed"


def choose_cases(state: State, reader: str, cases: str | int) -> list[int]:
    """Return one image of each case to send: all that are `ANSWERED` or `DISPUTED`, or that many answered at random.

    Cases that the reader has answered are left out, and so are those that they could not answer blind.
    """
    is_count = isinstance(cases, Integral) and not isinstance(cases, bool) and int(cases) > 0
    if not is_count and cases not in (ANSWERED, DISPUTED):
        raise InputError(f"The cases to send are “{ANSWERED}”, “{DISPUTED}” or a number from 1, not “{cases}”.")
    snapshot = _as_reader(state, reader)
    if cases == DISPUTED:
        images = doubtful_cases(snapshot, Assessed.of(state.snapshot()), Status.DISPUTED)
    else:
        images = shared_cases(snapshot)
    seen = state.pool.same_lesion(state.pool.mask(blinding.seen_by(state.log, reader)))
    chosen: list[int] = images[~seen[images]].tolist()
    return chosen[: int(cases)] if is_count else chosen


def choose_controls(state: State, reader: str, cases: int) -> list[int]:
    """Return as many references as the reader would meet here among that many cases, each of another lesion."""
    snapshot = _as_reader(state, reader)
    wanted = min(_controls_among(cases, so_far=int(own_controls(snapshot).sum())), cases // QUESTIONS_A_CONTROL)
    source = Controls(snapshot, Assessed.of(state.snapshot()), unfit=blinding.unfit_as_controls(state, reader))
    by_lesion: dict[int, int] = {}
    for slot in source.references():
        if len(by_lesion) == wanted:
            break
        by_lesion.setdefault(int(state.pool.lesion[slot.image]), slot.image)
    return list(by_lesion.values())


def _controls_among(cases: int, so_far: int) -> int:
    controls = 0.0
    for _ in range(cases):
        share = usual_share(so_far + int(controls))
        controls += share / (1 - share)
    return round(controls)


def _as_reader(state: State, reader: str) -> Snapshot:
    return replace(state.snapshot(), expert=state.log.number_of(reader))

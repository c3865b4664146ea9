"""Running a strategy by its name, and checking what it returns."""

import operator
from typing import Any

import torch

from bal_desktop.acquisition.candidates import Candidates
from bal_desktop.errors import BalError, InputError
from bal_desktop.registry import find_strategy


@torch.inference_mode()
def choose(strategy: str, candidates: Candidates, size: int, seed: int = 0) -> list[int]:
    """Choose up to `size` candidates, at most one of each group.

    Args:
        strategy: The name of a built-in or installed strategy.
        candidates: The images to choose from.
        size: How many to choose. A built-in strategy gives fewer only where the groups run out.
        seed: The seed of the strategy's random numbers.

    Returns:
        Indices into `candidates`, best first.

    Raises:
        BalError: The strategy is not installed, cannot be loaded, or returns picks that cannot be used.
    """
    function = find_strategy(strategy).load()
    if size < 0:
        raise InputError("size must be 0 or more.")
    if size == 0 or len(candidates) == 0:
        return []
    returned = function(candidates, size, torch.Generator().manual_seed(seed))
    picks = _checked_picks(strategy, returned, len(candidates), size)
    return _first_of_each_group(picks, candidates)


def _checked_picks(strategy: str, returned: Any, candidates: int, size: int) -> list[int]:
    def refusal(fault: str) -> BalError:
        return BalError(f"The strategy “{strategy}” {fault}. Repair its package, or choose another strategy.")

    try:
        picks = [operator.index(pick) for pick in returned]
    except TypeError as error:
        raise refusal("did not return a list of whole numbers") from error
    if len(picks) > size:
        raise refusal(f"returned {len(picks)} picks where {size} were wanted")
    if not all(0 <= pick < candidates for pick in picks):
        raise refusal(f"returned a pick outside the range 0 to {candidates - 1}")
    if len(set(picks)) < len(picks):
        raise refusal("returned the same pick twice")
    return picks


def _first_of_each_group(picks: list[int], candidates: Candidates) -> list[int]:
    first: dict[int, int] = {}
    for pick, group in zip(picks, candidates.group_n[picks].tolist(), strict=True):
        first.setdefault(group, pick)
    return list(first.values())

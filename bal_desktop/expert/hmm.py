"""Filtering and smoothing in a hidden Markov chain, by running products in place of a loop over answers."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, normalised


class ChainPosterior(NamedTuple):
    filtered_ts: Floats
    """Given the answers up to then."""
    smoothed_ts: Floats
    """Given all answers."""
    moves_tss: Floats
    """The chance of each pair of the previous state and this one."""


def forward_backward(transitions_tss: Floats, emissions_ts: Floats) -> ChainPosterior:
    """Transition t leads into answer t. Where its rows are equal the chain starts afresh, as the first must."""
    steps = transitions_tss * emissions_ts[:, None, :]
    filtered = normalised(_running_products(steps)[:, 0])
    future = np.ones_like(filtered)
    future[:-1] = _running_products(np.ascontiguousarray(steps[:0:-1].swapaxes(1, 2)))[::-1].sum(1)
    moves = np.roll(filtered, 1, axis=0)[:, :, None] * steps * future[:, None, :]
    return ChainPosterior(filtered, normalised(filtered * future), _scaled(moves))


def _running_products(matrices: Floats) -> Floats:
    """m[0], m[0] m[1], m[0] m[1] m[2] and so on, each up to a factor."""
    if len(matrices) < 2:
        return matrices
    result = np.empty_like(matrices)
    result[0] = matrices[0]
    result[1::2] = _running_products(_scaled(matrices[:-1:2] @ matrices[1::2]))
    result[2::2] = _scaled(result[1:-1:2] @ matrices[2::2])
    return result


def _scaled(matrices: Floats) -> Floats:
    return np.asarray(matrices / np.einsum("tij->t", matrices)[:, None, None])

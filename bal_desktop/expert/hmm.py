"""Filtering and smoothing in a hidden Markov model, by running matrix products in place of a loop over time."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, normalised


class StatePosterior(NamedTuple):
    """The posterior of the hidden state at each time."""

    filtered_ts: Floats
    """P(state at t | observations up to t)."""
    smoothed_ts: Floats
    """P(state at t | all observations)."""
    pairs_tss: Floats
    """P(state at t - 1, state at t | all observations). The first entry means nothing."""


def forward_backward(transitions_tss: Floats, emissions_ts: Floats) -> StatePosterior:
    """Compute the posterior of the hidden states.

    `transitions_tss[t, r, s]` is the chance of moving from state r to state s just before observation t, and
    `emissions_ts[t, s]` is the chance of that observation in state s. A transition whose rows are all equal starts the
    chain afresh, and the first one must be of that kind.

    With M_t[r, s] = transitions[t, r, s] * emissions[t, s], and up to a factor at each time:

        forward_t   = any row of M_0 M_1 ... M_t
        backward_t  = the row sums of M_(t+1) ... M_last
        smoothed_t  = forward_t * backward_t
        pairs_t     = forward_(t-1)[r] * M_t[r, s] * backward_t[s]
    """
    steps_tss = transitions_tss * emissions_ts[:, None, :]
    forward_ts = normalised(_running_products(steps_tss)[:, 0])

    # A product that grows to the left is the transpose of a running product of the transposes, last one first.
    reversed_steps_tss = np.ascontiguousarray(steps_tss[:0:-1].swapaxes(1, 2))
    backward_ts = np.ones_like(forward_ts)
    backward_ts[:-1] = _running_products(reversed_steps_tss)[::-1].sum(1)

    previous_forward_ts = np.roll(forward_ts, 1, axis=0)
    pairs_tss = previous_forward_ts[:, :, None] * steps_tss * backward_ts[:, None, :]
    return StatePosterior(
        filtered_ts=forward_ts,
        smoothed_ts=normalised(forward_ts * backward_ts),
        pairs_tss=_scaled(pairs_tss),
    )


def _running_products(matrices: Floats) -> Floats:
    """Return m[0], m[0] m[1], m[0] m[1] m[2] and so on, each up to a factor.

    This is a parallel prefix scan: it multiplies neighbours in pairs, solves that problem of half the length, and fills
    in the rest. The number of numpy calls therefore grows only with the logarithm of the length.
    """
    if len(matrices) < 2:
        return matrices
    pair_products = _scaled(matrices[:-1:2] @ matrices[1::2])
    result = np.empty_like(matrices)
    result[0] = matrices[0]
    result[1::2] = _running_products(pair_products)
    result[2::2] = _scaled(result[1:-1:2] @ matrices[2::2])
    return result


def _scaled(matrices: Floats) -> Floats:
    """Scale each matrix to a sum of 1, which also keeps long products from underflowing."""
    sums = np.einsum("tij->t", matrices)
    return np.asarray(matrices / sums[:, None, None])

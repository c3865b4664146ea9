"""Choosing the images to ask about: a model's samples go in, and indices come out.

Axes: N images, K posterior samples, C classes, D features. Entropies are in nats.
"""

from bal_desktop.acquisition.candidates import Candidates, Scores
from bal_desktop.acquisition.choosing import choose
from bal_desktop.acquisition.greedy import batchbald
from bal_desktop.acquisition.scores import bald, entropy

__all__ = ["Candidates", "Scores", "bald", "batchbald", "choose", "entropy"]

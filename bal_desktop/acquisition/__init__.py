"""Pure tensor functions: samples in, chosen images out.

Axes: N images, K posterior samples, C classes, M outcomes of the images chosen so far. Entropies are in nats.
"""

from bal_desktop.acquisition.candidates import Candidates, Scores
from bal_desktop.acquisition.greedy import batchbald
from bal_desktop.acquisition.scores import bald, entropy
from bal_desktop.acquisition.strategies import choose

__all__ = ["Candidates", "Scores", "bald", "batchbald", "choose", "entropy"]

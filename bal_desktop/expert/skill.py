"""What the rested expert perceives, given the true class and how the image looks.

P(perceived z | true y) is proportional to odds[y, z] * look[z] ** pull, where `look` is the model's prediction.
With no pull that is a plain confusion matrix. With some, mistakes fall on images that look like another class, so a
skill measured on easy controls does not carry over whole to the hard images that acquisition chooses.
"""

from dataclasses import dataclass

import numpy as np

from bal_desktop.arrays import Floats, Ints, normalised, softmax

ACCURACIES = np.linspace(0.02, 0.98, 25)
ACCURACY_PRIOR = 3 * np.log(ACCURACIES)
PULLS = np.array([0, 0.25, 0.5, 0.75, 1, 1.5])
PULL_PRIOR = np.log([0.5, 0.08, 0.08, 0.1, 0.14, 0.1])
COLUMN_WORTH, CELL_WORTH = 2.0, 4.0
LOOK_FLOOR = 0.01
ECHO = 1.5


@dataclass(frozen=True)
class Skill:
    odds_cc: Floats
    pull: float

    def perceives(self, truth_vc: Floats, look_vc: Floats) -> Floats:
        """[V, C] over the perceived class."""
        lure = self._lure(look_vc)
        return np.asarray((truth_vc / (lure @ self.odds_cc.T)) @ self.odds_cc * lure)

    def truth_likelihood(self, likelihood_vc: Floats, look_vc: Floats) -> Floats:
        """From how well each perceived class explains the answers, to how well each true class does."""
        lure = self._lure(look_vc)
        return np.asarray((likelihood_vc * lure) @ self.odds_cc.T / (lure @ self.odds_cc.T))

    def truth_behind(self, foreseen_vc: Floats) -> Floats:
        """Where mistakes follow the look, a model that learns from them is surer of the answer than of the truth."""
        mistakes = 1 - float(np.diag(normalised(self.odds_cc)).mean())
        return normalised(foreseen_vc ** (1 / (1 + ECHO * self.pull * mistakes)))

    def refined(self, truth_vc: Floats, likelihood_vc: Floats, look_vc: Floats, current: "Skill") -> "Skill":
        """Scale each cell by how often it was seen against how often it was expected: a step from `current`."""
        lure = self._lure(look_vc)
        seen = current.odds_cc * ((truth_vc / ((likelihood_vc * lure) @ current.odds_cc.T)).T @ (likelihood_vc * lure))
        expected = self.odds_cc * ((truth_vc / (lure @ current.odds_cc.T)).T @ lure)
        mistaken = 1 - np.eye(len(seen))
        # People have favourite wrong answers, which show in a column long before they show in any one cell.
        favour = (((seen * mistaken).sum(0) + COLUMN_WORTH) / ((expected * mistaken).sum(0) + COLUMN_WORTH)) ** mistaken
        return Skill(self.odds_cc * favour * (seen + CELL_WORTH) / (expected * favour + CELL_WORTH), self.pull)

    def _lure(self, look_vc: Floats) -> Floats:
        return np.asarray((look_vc + LOOK_FLOOR) ** self.pull)


def even_skill(reference_v: Ints, likelihood_vc: Floats, look_vc: Floats) -> Skill:
    """The same for every class: the posterior mean, over a grid, of one accuracy and one pull."""
    classes = look_vc.shape[1]
    odds_a = ACCURACIES / (1 - ACCURACIES) * (classes - 1)
    lure_pvc = (look_vc + LOOK_FLOOR) ** PULLS[:, None, None]
    own = np.arange(len(reference_v)), reference_v
    bonus_apv = (odds_a - 1)[:, None, None] * lure_pvc[:, *own]
    chance_apv = ((lure_pvc * likelihood_vc).sum(2) + bonus_apv * likelihood_vc[own]) / (lure_pvc.sum(2) + bonus_apv)
    score_ap = np.log(chance_apv).sum(2) + ACCURACY_PRIOR[:, None] + PULL_PRIOR
    posterior_ap = softmax(score_ap.ravel()).reshape(score_ap.shape)
    accuracy = posterior_ap.sum(1) @ ACCURACIES
    odds_cc = np.where(np.eye(classes, dtype=bool), accuracy, (1 - accuracy) / (classes - 1))
    return Skill(normalised(odds_cc), float(posterior_ap.sum(0) @ PULLS))

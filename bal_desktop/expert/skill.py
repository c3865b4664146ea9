"""The class that an expert perceives, given the true class and what the image looks like to the model.

For an image j with predicted probabilities p_j:

    tilt_j[z] = (p_j[z] + PROBS_FLOOR) ** difficulty_exponent
    P(perceived z | true y) = odds[y, z] * tilt_j[z] / sum_c odds[y, c] * tilt_j[c]

With an exponent of 0 this is a plain confusion matrix. With a larger one, mistakes fall on images that look like
another class, so a skill measured on easy controls does not carry over whole to the hard images that the model chooses.

Throughout, `likelihood_jc[j, z]` is P(the expert's answers on image j | perceived z), up to a factor for each image.
"""

from dataclasses import dataclass

import numpy as np

from bal_desktop.arrays import Floats, Ints, normalised, softmax

ACCURACY_GRID = np.linspace(0.02, 0.98, 25)
ACCURACY_LOG_PRIOR = 3 * np.log(ACCURACY_GRID)  # Beta(4, 1).
EXPONENT_GRID = np.array([0, 0.25, 0.5, 0.75, 1, 1.5])
EXPONENT_LOG_PRIOR = np.log([0.5, 0.08, 0.08, 0.1, 0.14, 0.1])
COLUMN_PRIOR_COUNT = 2.0
CELL_PRIOR_COUNT = 4.0
PROBS_FLOOR = 0.01
TEMPERING = 1.5
"""How strongly `Skill.truth_prior` flattens a prediction."""


@dataclass(frozen=True)
class Skill:
    """One expert's confusion between classes, and how it depends on the image."""

    odds_cc: Floats
    """True classes down and perceived classes across. Only the ratios within a row matter."""
    difficulty_exponent: float

    def perceived_probs(self, truth_jc: Floats, model_probs_jc: Floats) -> Floats:
        """Return the chance of perceiving each class z: sum_y truth[y] * P(z | y)."""
        tilt_jc = self._tilt(model_probs_jc)
        normaliser_jc = tilt_jc @ self.odds_cc.T
        return np.asarray((truth_jc / normaliser_jc) @ self.odds_cc * tilt_jc)

    def truth_likelihood(self, likelihood_jc: Floats, model_probs_jc: Floats) -> Floats:
        """Return how well each true class y explains the answers: sum_z P(z | y) * likelihood[z]."""
        tilt_jc = self._tilt(model_probs_jc)
        normaliser_jc = tilt_jc @ self.odds_cc.T
        return np.asarray((likelihood_jc * tilt_jc) @ self.odds_cc.T / normaliser_jc)

    def truth_prior(self, predicted_jc: Floats) -> Floats:
        """Flatten a prediction of the expert's answer into a prior on the true class.

        Where mistakes follow an image's appearance, a model that learns from them is surer of the answer than it should
        be of the truth. The temperature is a heuristic: 1 + TEMPERING * difficulty_exponent * error rate.
        """
        error_rate = 1 - float(np.diag(normalised(self.odds_cc)).mean())
        temperature = 1 + TEMPERING * self.difficulty_exponent * error_rate
        return normalised(predicted_jc ** (1 / temperature))

    def em_step(self, truth_jc: Floats, likelihood_jc: Floats, model_probs_jc: Floats, current: "Skill") -> "Skill":
        """Improve the `current` estimate of the full matrix by one step, with this skill as the prior.

        E step, with Z_j[y] the sum that normalises row y of `current` on image j:

            observed[y, z] = sum_j truth_j[y] * P(z | y, the answers on j), under `current`
            expected[y, z] = sum_j truth_j[y] * prior odds[y, z] * tilt_j[z] / Z_j[y]

        M step: the prior odds are scaled by observed / expected, first for the mistakes of each column together and
        then for each cell. Prior counts on both sides of each ratio hold it towards 1.
        """
        tilt_jc = self._tilt(model_probs_jc)
        tilted_likelihood_jc = likelihood_jc * tilt_jc
        evidence_jc = tilted_likelihood_jc @ current.odds_cc.T
        normaliser_jc = tilt_jc @ current.odds_cc.T
        observed_cc = current.odds_cc * ((truth_jc / evidence_jc).T @ tilted_likelihood_jc)
        expected_cc = self.odds_cc * ((truth_jc / normaliser_jc).T @ tilt_jc)

        # People have favourite wrong answers, which show in a column long before they show in any one cell.
        is_mistake_cc = ~np.eye(len(observed_cc), dtype=bool)
        observed_mistakes_c = np.where(is_mistake_cc, observed_cc, 0).sum(0)
        expected_mistakes_c = np.where(is_mistake_cc, expected_cc, 0).sum(0)
        column_ratio_c = (observed_mistakes_c + COLUMN_PRIOR_COUNT) / (expected_mistakes_c + COLUMN_PRIOR_COUNT)
        column_scale_cc = np.where(is_mistake_cc, column_ratio_c, 1)

        cell_observed_cc = observed_cc + CELL_PRIOR_COUNT
        cell_expected_cc = expected_cc * column_scale_cc + CELL_PRIOR_COUNT
        odds_cc = self.odds_cc * column_scale_cc * cell_observed_cc / cell_expected_cc
        return Skill(odds_cc, self.difficulty_exponent)

    def _tilt(self, model_probs_jc: Floats) -> Floats:
        return np.asarray((model_probs_jc + PROBS_FLOOR) ** self.difficulty_exponent)


def fit_symmetric_skill(reference_j: Ints, likelihood_jc: Floats, model_probs_jc: Floats) -> Skill:
    """Fit a skill that is the same for every class to an expert's controls.

    It has two parameters: one accuracy, with the mistakes spread evenly, and the difficulty exponent. Each is its
    posterior mean over a grid, whose axes are A accuracies and E exponents.
    """
    classes = model_probs_jc.shape[1]
    rows = np.arange(len(reference_j))
    tilt_ejc = (model_probs_jc + PROBS_FLOOR) ** EXPONENT_GRID[:, None, None]

    # With odds of 1 for every wrong class, a sum over classes is the plain sum plus an excess on the true class.
    true_class_odds_a = ACCURACY_GRID / (1 - ACCURACY_GRID) * (classes - 1)
    excess_aej = (true_class_odds_a - 1)[:, None, None] * tilt_ejc[:, rows, reference_j]
    evidence_aej = (tilt_ejc * likelihood_jc).sum(2) + excess_aej * likelihood_jc[rows, reference_j]
    normaliser_aej = tilt_ejc.sum(2) + excess_aej
    log_likelihood_ae = np.log(evidence_aej / normaliser_aej).sum(2)

    log_posterior_ae = log_likelihood_ae + ACCURACY_LOG_PRIOR[:, None] + EXPONENT_LOG_PRIOR
    posterior_ae = softmax(log_posterior_ae.ravel()).reshape(log_posterior_ae.shape)
    accuracy = posterior_ae.sum(1) @ ACCURACY_GRID
    exponent = float(posterior_ae.sum(0) @ EXPONENT_GRID)
    odds_cc = np.where(np.eye(classes, dtype=bool), accuracy, (1 - accuracy) / (classes - 1))
    return Skill(normalised(odds_cc), exponent)

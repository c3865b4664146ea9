import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from bal_desktop.learners import laplace
from bal_desktop.learners.head import fit_folds, fit_head
from bal_desktop.learners.model import TrainingSet
from bal_desktop.learners.projection import fit_projection
from bal_desktop.registry import PosteriorKind
from bal_desktop.training.validation import FOLDS, CrossValidation


def never_cancelled():
    pass


def seeded(seed):
    return torch.Generator().manual_seed(seed)


def all_labelled(features, targets, share):
    every = torch.arange(len(features))
    return TrainingSet(inputs=features, images_n=every, targets_nc=targets, share_n=share, pool_m=every)


@pytest.fixture
def training():
    generator = seeded(0)
    labels = torch.arange(60) % 3
    features = torch.randn(60, 5, generator=generator) + 1.5 * torch.eye(5)[labels]
    return all_labelled(features, torch.eye(3)[labels], torch.rand(60, generator=generator) + 0.2)


def test_the_mode_is_scikit_learns(training):
    mode = laplace.find_modes(
        training.inputs,
        training.targets_nc,
        training.share_n[:, None],
        offset=torch.zeros(1, 3),
        precision=0.5,
        check_cancelled=never_cancelled,
    )
    oracle = LogisticRegression(C=2, fit_intercept=False, tol=1e-8)
    oracle.fit(training.inputs, training.targets_nc.argmax(1), training.share_n)
    np.testing.assert_allclose(mode[:, 0].T, oracle.coef_, atol=5e-3)


def test_draws_have_the_inverse_hessian_as_covariance(training):
    features = training.inputs
    weights = torch.randn(5, 3, generator=seeded(1))

    def loss(flat):
        misfit = torch.nn.functional.cross_entropy(features @ flat.view(5, 3), training.targets_nc, reduction="none")
        return misfit @ training.share_n + 0.25 * flat @ flat

    centring = torch.kron(torch.eye(5), torch.eye(3) - 1 / 3)
    hessian = torch.autograd.functional.hessian(loss, weights.flatten())
    expected = centring @ hessian.inverse() @ centring
    draws = laplace.draw_deviations(
        features,
        (features @ weights).softmax(1),
        training.share_n,
        precision=0.5,
        count=20_000,
        generator=seeded(2),
        check_cancelled=never_cancelled,
    )
    covariance = draws.permute(0, 2, 1).flatten(0, 1).cov()
    np.testing.assert_allclose(covariance, expected, atol=0.03 * expected.max())


def test_each_fold_is_fitted_as_if_its_images_had_no_label(training):
    folds = torch.arange(60) % 4
    side_by_side = fit_folds(training, folds, 4, never_cancelled)
    for fold in range(4):
        alone = fit_head(training.take(folds != fold), PosteriorKind.DETERMINISTIC, 0, never_cancelled)
        torch.testing.assert_close(side_by_side.weights_dfc[:, fold], alone.weights_dkc[:, 0], atol=0.01, rtol=0)


@pytest.mark.parametrize("posterior", PosteriorKind)
def test_cross_validation_cannot_tell_labels_that_can_only_be_memorised(posterior):
    labels = np.arange(40) % 2
    memorable = all_labelled(4 * torch.eye(40), torch.eye(2)[labels], torch.ones(40))
    validation = CrossValidation(memorable, np.arange(40) // 8, posterior, seed=0, check_cancelled=never_cancelled)
    logits, _ = fit_head(memorable, posterior, 0, never_cancelled)(memorable.inputs)
    assert logits.mean(1).argmax(1).tolist() == labels.tolist()
    images = np.arange(40)
    assert validation.probs_as_labelled(images)[images, labels].mean() == pytest.approx(0.5, abs=0.03)
    assert validation.probs_as_reported(images, torch.zeros(2))[images, labels].mean() < 0.65


@pytest.mark.parametrize("posterior", PosteriorKind)
def test_cross_validated_probabilities_are_those_of_whole_heads_without_the_fold(posterior, training):
    folds = np.arange(60) % FOLDS
    mix = torch.tensor([0.7, 0.2, 0.1]).log()
    validation = CrossValidation(training, folds, posterior, seed=0, check_cancelled=never_cancelled)
    for fold in range(FOLDS):
        images = np.flatnonzero(folds == fold)
        head = fit_head(training.take(torch.from_numpy(folds != fold)), posterior, 0, never_cancelled).reported()
        expected = head.samples(training.inputs, torch.from_numpy(images), mix, never_cancelled).mean(1).numpy()
        np.testing.assert_allclose(validation.probs_as_reported(images, mix), expected, atol=0.005)


@pytest.mark.parametrize("images", [1, 2, 30])
def test_tiny_pools_project_to_finite_features(images):
    features = torch.randn(images, 64, generator=seeded(0))
    projection = fit_projection(features, never_cancelled)
    assert projection(torch.cat([features, features + 1])).isfinite().all()

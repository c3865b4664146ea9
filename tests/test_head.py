import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from bal_desktop.learners import laplace
from bal_desktop.learners.head import fit_head, predict_held_out
from bal_desktop.learners.model import Training
from bal_desktop.learners.projection import fit_projection
from bal_desktop.registry import PosteriorKind


def nothing():
    pass


def on_all(features, targets, share):
    return Training(features, torch.arange(len(features)), targets, share, torch.arange(len(features)))


@pytest.fixture
def training():
    generator = torch.Generator().manual_seed(0)
    labels = torch.arange(60) % 3
    features = torch.randn(60, 5, generator=generator) + 1.5 * torch.eye(5)[labels]
    return on_all(features, torch.eye(3)[labels], torch.rand(60, generator=generator) + 0.2)


def test_the_mode_is_scikit_learns(training):
    features, targets, share = training.inputs, training.targets_nc, training.share_n
    mode = laplace.find_modes(features, targets, share[:, None], torch.zeros(1, 3), 0.5, nothing)
    oracle = LogisticRegression(C=2, fit_intercept=False, tol=1e-8).fit(features, targets.argmax(1), share)
    np.testing.assert_allclose(mode[:, 0].T, oracle.coef_, atol=5e-3)


def test_draws_have_the_inverse_hessian_as_covariance(training):
    features, share = training.inputs, training.share_n
    weights = torch.randn(5, 3, generator=torch.Generator().manual_seed(1))

    def loss(flat):
        misfit = torch.nn.functional.cross_entropy(features @ flat.view(5, 3), training.targets_nc, reduction="none")
        return misfit @ share + 0.25 * flat @ flat

    centring = torch.kron(torch.eye(5), torch.eye(3) - 1 / 3)
    expected = centring @ torch.autograd.functional.hessian(loss, weights.flatten()).inverse() @ centring
    probs = (features @ weights).softmax(1)
    draws = laplace.draw_deviations(features, probs, share, 0.5, 20_000, torch.Generator().manual_seed(2), nothing)
    np.testing.assert_allclose(draws.permute(0, 2, 1).flatten(0, 1).cov(), expected, atol=0.03 * expected.max())


def test_held_out_images_are_predicted_without_their_labels():
    labels = torch.arange(40) % 2
    only_memorable = on_all(4 * torch.eye(40), torch.eye(2)[labels], torch.ones(40))
    logits, _ = fit_head(only_memorable, PosteriorKind.SAMPLED, 0, nothing)(only_memorable.inputs)
    assert (logits.mean(1).argmax(1) == labels).all()
    _, held_out = predict_held_out(only_memorable, torch.arange(40) // 8, 5, nothing)
    assert (held_out.argmax(1) == labels).float().mean() <= 0.7


@pytest.mark.parametrize("images", [1, 2, 30])
def test_tiny_pools_project_to_finite_features(images):
    features = torch.randn(images, 64, generator=torch.Generator().manual_seed(0))
    assert fit_projection(features)(torch.cat([features, features + 1])).isfinite().all()

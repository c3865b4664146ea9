"""A map of the pool, in time that is linear in its size: t-SNE of some landmarks, and the rest beside their nearest.

Axes: N images, M images that all are compared with, L landmarks, K nearest landmarks, D features.
"""

import hashlib

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Floats, Ints
from bal_desktop.learners.model import CancelCheck
from bal_desktop.reports.inspection.overview import Embedding

COMPARED = 3000
LANDMARKS = 1200
"""The landmarks are the first of the compared images."""
NEAREST = 8
SHARPNESS = 12
"""How strongly the more similar landmarks draw an image to them."""
REACH = 0.08
"""Landmarks farther than this from the nearest one are left out, or the image would land in the void between them."""
MIN_T_SNE_IMAGES = 5
FINGERPRINT_IMAGES = 8
CHUNK = 4096


def embed_pool(
    unit_nd: Tensor, images: Tensor, group_n: Ints, *, earlier: Embedding | None, check_cancelled: CancelCheck
) -> Embedding:
    """Place images in the unit square, and measure how unlike the rest of the pool each is.

    Args:
        unit_nd: The pool's features, of unit length.
        images: The images that have features, in random order. The others get NaN.
        group_n: Each image's group, whose other images do not count as matches.
        earlier: A map that is returned as it is if it was made from the same inputs.
        check_cancelled: Called between steps.
    """
    made_from = _fingerprint(unit_nd, images, group_n)
    if earlier and earlier.made_from == made_from:
        return earlier
    groups = torch.from_numpy(group_n)
    compared = images[:COMPARED]
    compared_md = unit_nd[compared]
    landmarks_l2 = torch.from_numpy(_lay_out(compared_md[:LANDMARKS].numpy())).float()
    place_n2 = torch.full((len(unit_nd), 2), torch.nan)
    novelty_n = torch.full((len(unit_nd),), torch.nan)
    for part in images.split(CHUNK):
        check_cancelled()
        similarity_nm = unit_nd[part] @ compared_md.T
        place_n2[part] = _among_landmarks(similarity_nm[:, :LANDMARKS], landmarks_l2)
        same_group_nm = groups[part, None] == groups[compared]
        novelty_n[part] = 1 - similarity_nm.masked_fill_(same_group_nm, 0).amax(1)
    return Embedding(place_n2.double().numpy(), novelty_n.double().numpy(), made_from)


def _fingerprint(unit_nd: Tensor, images: Tensor, group_n: Ints) -> bytes:
    """Hash the inputs. A new model or projection changes every image's features, so a few of them tell."""
    digest = hashlib.sha256(unit_nd[images[:FINGERPRINT_IMAGES]].numpy().tobytes())
    digest.update(images.numpy().tobytes())
    digest.update(group_n.tobytes())
    return digest.digest()


def _lay_out(unit_ld: Floats) -> Floats:
    """Place the landmarks in the unit square: by t-SNE, or at random where they are too few or all the same."""
    from sklearn.manifold import TSNE  # Slow to import.

    if len(unit_ld) < MIN_T_SNE_IMAGES or not np.ptp(unit_ld, axis=0).any():
        return np.random.default_rng(0).random((len(unit_ld), 2))
    t_sne = TSNE(perplexity=min(30, len(unit_ld) / 4), max_iter=400, angle=0.8, random_state=0)
    place_l2 = t_sne.fit_transform(unit_ld)
    return np.asarray((place_l2 - place_l2.min(0)) / np.ptp(place_l2, axis=0).clip(1e-9))


def _among_landmarks(similarity_nl: Tensor, landmarks_l2: Tensor) -> Tensor:
    """Place each image at a weighted mean of its nearest landmarks."""
    similarity_nk, nearest_nk = similarity_nl.topk(min(NEAREST, len(landmarks_l2)), dim=1)
    place_nk2 = landmarks_l2[nearest_nk]
    too_far_nk = (place_nk2 - place_nk2[:, :1]).norm(dim=2) > REACH
    weight_nk = (SHARPNESS * similarity_nk).masked_fill(too_far_nk, -torch.inf).softmax(1)
    return (weight_nk[..., None] * place_nk2).sum(1)

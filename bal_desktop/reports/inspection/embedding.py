"""A map of the pool, in time that is linear in its size: t-SNE of some landmarks, and the rest beside their nearest."""

import hashlib

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Floats, Ints
from bal_desktop.learners.model import CancelCheck
from bal_desktop.reports.inspection.overview import Embedding

LANDMARKS, COMPARED = 1200, 3000
NEAREST, SHARPNESS, REACH = 8, 12, 0.08
CHUNK = 4096


def embed_pool(
    unit_nd: Tensor, images: Tensor, group: Ints, earlier: Embedding | None, check_cancelled: CancelCheck
) -> Embedding:
    """`images`, those with features, are in random order."""
    made_from = hashlib.sha256(
        b"".join(part.tobytes() for part in (unit_nd[images[:8]].numpy(), images.numpy(), group))
    ).digest()
    if earlier and earlier.made_from == made_from:
        return earlier
    compared, group_n = images[:COMPARED], torch.from_numpy(group)
    compared_md = unit_nd[compared]
    landmarks_m2 = torch.from_numpy(_laid_out(compared_md[:LANDMARKS].numpy())).float()
    place_n2, novelty_n = torch.full((len(unit_nd), 2), torch.nan), torch.full((len(unit_nd),), torch.nan)
    for part in images.split(CHUNK):
        check_cancelled()
        likeness_nm = unit_nd[part] @ compared_md.T
        near = likeness_nm[:, :LANDMARKS].topk(min(NEAREST, len(landmarks_m2)), dim=1)
        places_nk2 = landmarks_m2[near.indices]
        # Landmarks far from the nearest one are left out, or the image would land in the void between them.
        too_far_nk = (places_nk2 - places_nk2[:, :1]).norm(dim=2) > REACH
        weight_nk = (SHARPNESS * near.values).masked_fill(too_far_nk, -torch.inf).softmax(1)
        place_n2[part] = (weight_nk[..., None] * places_nk2).sum(1)
        novelty_n[part] = 1 - likeness_nm.masked_fill_(group_n[part, None] == group_n[compared], 0).amax(1)
    return Embedding(place_n2.double().numpy(), novelty_n.double().numpy(), made_from)


def _laid_out(unit_md: Floats) -> Floats:
    """Within the unit square."""
    from sklearn.manifold import TSNE  # Slow to import.

    if len(unit_md) < 5 or not np.ptp(unit_md, axis=0).any():
        return np.random.default_rng(0).random((len(unit_md), 2))
    places = TSNE(perplexity=min(30, len(unit_md) / 4), max_iter=400, angle=0.8, random_state=0).fit_transform(unit_md)
    return np.asarray((places - places.min(0)) / np.ptp(places, axis=0).clip(1e-9))

"""Finding near-duplicates: one picture resized, recompressed, mirrored or turned by quarters.

An image's fingerprint is a 16×16 grey thumbnail. Two images are near-duplicates if the low frequencies of their
fingerprints correlate closely in any of the eight orientations. A k-d tree proposes the pairs that are worth comparing.

Axes: N images, S pixels along a side, F frequencies along a side, D dimensions of a search key.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bal_desktop.arrays import Bools, Ints

FINGERPRINT_SIDE = 16
SMALLEST = 48
"""Images whose longer side is shorter than this hold too little to tell a copy from a look-alike."""
FREQUENCIES = 12
MIN_CORRELATION = 0.97
MIN_CONTRAST = 40
"""An image whose spectrum is shorter than this counts as blank."""
SEARCH_DIMENSIONS = 20
NEIGHBOURS = 8
SEARCH_SLACK = 2.0
"""The k-d tree may return a neighbour up to 1 + SEARCH_SLACK times as far away as the true one, which is quicker."""
CHUNK = 4096

Floats32 = NDArray[np.float32]


def fingerprint_of(image: Image.Image) -> bytes | None:
    """Return an image's fingerprint, or None if the image is too small to have one."""
    if max(image.size) < SMALLEST:
        return None
    grey = image.convert("L")
    thumbnail = grey.resize((FINGERPRINT_SIDE, FINGERPRINT_SIDE), Image.Resampling.BICUBIC, reducing_gap=8)
    return thumbnail.tobytes()


def near_duplicates(fingerprints: bytes, wanted: Bools) -> Ints:
    """Pair each of the `wanted` images with the others that show the same picture.

    `fingerprints` holds those of all images, end to end. The result has a row of two indices for each pair.
    """
    from scipy.spatial import KDTree  # Slow to import, and most scans find nothing new.

    no_pairs = np.empty((0, 2), dtype=np.int64)
    spectra_nff = spectra_of(fingerprints)
    not_blank = np.flatnonzero(spectra_nff.any((1, 2)))
    if len(not_blank) < 2:
        return no_pairs
    keys_nd = _search_keys(spectra_nff[not_blank])
    tree = KDTree(keys_nd)
    neighbours = min(NEIGHBOURS, len(not_blank))

    queries = np.flatnonzero(wanted[not_blank])
    pairs = [no_pairs]
    for start in range(0, len(queries), CHUNK):
        chunk = queries[start : start + CHUNK]
        _, nearest = tree.query(keys_nd[chunk], neighbours, eps=SEARCH_SLACK, workers=-1)
        one = np.repeat(not_blank[chunk], neighbours)
        other = not_blank[nearest.ravel()]
        correlation = _best_correlation(spectra_nff[one], spectra_nff[other])
        same = (correlation >= MIN_CORRELATION) & (one != other)
        pairs.append(np.column_stack([one[same], other[same]]))
    return np.concatenate(pairs)


def spectra_of(fingerprints: bytes) -> Floats32:
    """Return each fingerprint's low cosine frequencies, scaled to unit length, or zeros for a blank image."""
    from scipy.fft import dctn

    grey_nss = np.frombuffer(fingerprints, np.uint8).reshape(-1, FINGERPRINT_SIDE, FINGERPRINT_SIDE).astype(np.float32)
    spectra_nss = dctn(grey_nss, axes=(1, 2), norm="ortho", overwrite_x=True)
    # Fine detail is raised, as every lesion is a dark blob on skin. This also drops the mean brightness.
    frequency_ff = np.hypot(*np.indices((FREQUENCIES, FREQUENCIES), dtype=np.float32))
    spectra_nff = spectra_nss[:, :FREQUENCIES, :FREQUENCIES] * frequency_ff
    length_n = np.linalg.norm(spectra_nff, axis=(1, 2), keepdims=True)
    return np.where(length_n >= MIN_CONTRAST, spectra_nff / length_n.clip(1), 0)


def _search_keys(spectra_nff: Floats32) -> NDArray[np.floating]:
    """Reduce each spectrum to a few numbers that are the same in all eight orientations."""
    # Mirroring changes only signs, and a quarter turn swaps the axes.
    sizes_nff = np.abs(spectra_nff)
    rows, columns = np.triu_indices(FREQUENCIES)
    invariants = np.hypot(sizes_nff[:, rows, columns], sizes_nff[:, columns, rows])

    # The principal components come from an even sample of at most CHUNK images.
    stride = 1 + len(invariants) // CHUNK
    covariance = np.cov(invariants[::stride].T)
    components = np.linalg.eigh(covariance).eigenvectors[:, -SEARCH_DIMENSIONS:]
    return np.asarray(invariants @ components)


def _best_correlation(one_nff: Floats32, other_nff: Floats32) -> Floats32:
    """Return the correlation of each pair of spectra in the best of the eight orientations."""
    # Mirroring an axis negates its odd frequencies. The two columns are the signs without and with that.
    signs_f2 = np.column_stack([np.ones(FREQUENCIES), (-1) ** np.arange(FREQUENCIES)]).astype(np.float32)
    mirrored_n22 = signs_f2.T @ (one_nff * other_nff) @ signs_f2
    transposed_n22 = signs_f2.T @ (one_nff * other_nff.mT) @ signs_f2
    return np.asarray(np.maximum(mirrored_n22, transposed_n22).max((1, 2)))

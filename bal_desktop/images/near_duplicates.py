"""Near-duplicates: one picture resized, recompressed, mirrored or turned by quarters."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SKETCH_SIDE = 16
SMALLEST = 48
"""Images whose longer side is shorter hold too little to tell a copy from a look-alike."""
FREQUENCIES = 12
SAME_FROM = 0.97
LEAST_CONTRAST = 40
SEARCH_DIMENSIONS, NEIGHBOURS, SLACK = 20, 8, 2.0
CHUNK = 4096


def fingerprint_of(image: Image.Image) -> bytes | None:
    if max(image.size) < SMALLEST:
        return None
    return image.convert("L").resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BICUBIC, reducing_gap=8).tobytes()


def near_duplicates(sketches: bytes, wanted: NDArray[np.bool_]) -> NDArray[np.int64]:
    """[pairs, 2]: each of the `wanted` sketches with those that show the same picture."""
    from scipy.spatial import KDTree  # Slow to import, and most scans find nothing new.

    spectra_nff = _spectra(sketches)
    detailed = np.flatnonzero(spectra_nff.any((1, 2)))
    if len(detailed) < 2:
        return np.empty((0, 2), dtype=np.int64)
    # Mirroring changes only signs, and a quarter turn swaps the axes, so this is the same for all eight positions.
    sizes_nff = np.abs(spectra_nff[detailed])
    rows, columns = np.triu_indices(FREQUENCIES)
    steady_nd = np.hypot(sizes_nff[:, rows, columns], sizes_nff[:, columns, rows])
    keys_nd = steady_nd @ np.linalg.eigh(np.cov(steady_nd[:: 1 + len(steady_nd) // CHUNK].T))[1][:, -SEARCH_DIMENSIONS:]
    tree, asking, pairs = KDTree(keys_nd), np.flatnonzero(wanted[detailed]), [np.empty((0, 2), dtype=np.int64)]
    for start in range(0, len(asking), CHUNK):
        own = asking[start : start + CHUNK]
        near = tree.query(keys_nd[own], min(NEIGHBOURS, len(detailed)), eps=SLACK, workers=-1)[1]
        one, other = np.repeat(detailed[own], near.shape[1]), detailed[near.ravel()]
        same = (_correlation(spectra_nff[one], spectra_nff[other]) >= SAME_FROM) & (one != other)
        pairs.append(np.column_stack([one[same], other[same]]))
    return np.concatenate(pairs)


def _spectra(sketches: bytes) -> NDArray[np.float32]:
    """Of unit length, or zero for a blank image. Fine detail is raised, as every lesion is a dark blob on skin."""
    from scipy.fft import dctn

    grey_nss = np.frombuffer(sketches, np.uint8).reshape(-1, SKETCH_SIDE, SKETCH_SIDE).astype(np.float32)
    spectra_nff = dctn(grey_nss, axes=(1, 2), norm="ortho", overwrite_x=True)[:, :FREQUENCIES, :FREQUENCIES]
    spectra_nff = spectra_nff * np.hypot(*np.indices((FREQUENCIES, FREQUENCIES), dtype=np.float32))
    length_n = np.linalg.norm(spectra_nff, axis=(1, 2), keepdims=True)
    return np.asarray(spectra_nff * (length_n >= LEAST_CONTRAST) / length_n.clip(1))


def _correlation(one_nff: NDArray[np.float32], other_nff: NDArray[np.float32]) -> NDArray[np.float32]:
    """In the best of the eight positions."""
    signs_f2 = np.column_stack([np.ones(FREQUENCIES), (-1) ** np.arange(FREQUENCIES)]).astype(np.float32)
    products = (signs_f2.T @ (one_nff * turned) @ signs_f2 for turned in (other_nff, other_nff.mT))
    return np.asarray(np.maximum(*products).max((1, 2)))

"""Laying words out on a plane."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.vectors.neighbours import Matrix

Points = NDArray[np.float64]

_FEWEST_FOR_TSNE = 5
_SEARCH_STEPS = 1500


def project(unit: Matrix, method: Literal["pca", "tsne"], quick: bool = False) -> Points:
    """(words, 2), within 0 and 1. t-SNE starts from PCA, so that similar vectors map alike."""
    centred = unit - unit.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    axes *= np.sign(axes.sum(axis=1, keepdims=True) + 1e-12)
    points = np.pad(centred @ axes.T, [(0, 0), (0, 2 - len(axes))])
    if method == "tsne" and len(unit) >= _FEWEST_FOR_TSNE and points[:, 1].std() > 1e-6:
        from sklearn.manifold import TSNE
        from threadpoolctl import threadpool_limits

        tsne = TSNE(
            perplexity=min(10 if quick else 30, (len(unit) - 1) / 3),
            init=points / points[:, 0].std() * 1e-4,
            max_iter=350 if quick else 1000,
            early_exaggeration=4 if quick else 12,
            angle=0.9 if quick else 0.5,
            random_state=0,
        )
        # On a busy machine its threads mostly wait for each other.
        with threadpool_limits(1):
            points = tsne.fit_transform(unit)
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    return np.divide(points - low, span, out=np.full(points.shape, 0.5), where=span > 0)


def place_labels(
    anchors: Points, sizes: Points, area: tuple[float, float], reach: float, dots: float = 0
) -> Points:
    """The centre of each label, as near its anchor as is free, or NaN if none within `reach` is.

    Earlier labels choose first. With `dots`, no label covers a square of that side at any anchor.
    """
    steps = np.arange(_SEARCH_STEPS * (1 if dots else 12))
    # A sunflower's spiral covers a disc evenly, from the middle outwards.
    turns = np.exp(1j * steps * np.pi * (3 - 5**0.5)) * reach * np.sqrt(steps / len(steps))
    offsets = np.stack([turns.real, turns.imag * area[1] / area[0]], axis=1)
    taken = np.hstack([anchors, np.full(anchors.shape, dots)])[: len(anchors) if dots else 0]
    centres = np.full(anchors.shape, np.nan)
    for number, (anchor, size) in enumerate(zip(anchors, sizes, strict=True)):
        # Beside a dot, the label's edge is what should be near it.
        places = anchor + offsets + (np.sign(offsets) * size / 2 * [0.8, 0] if dots else 0)
        places = places[((places >= size / 2) & (places <= area - size / 2)).all(axis=1)]
        near = taken[(abs(taken[:, :2] - anchor) < reach + size + taken[:, 2:]).all(axis=1)]
        for block in np.split(places, range(256, len(places), 256)):
            clashes = abs(block[:, None] - near[:, :2]) < (size + near[:, 2:]) / 2
            if len(free := np.flatnonzero(~(clashes[..., 0] & clashes[..., 1]).any(axis=1))):
                centres[number] = block[free[0]]
                taken = np.vstack([taken, [*block[free[0]], *size]])
                break
    return centres

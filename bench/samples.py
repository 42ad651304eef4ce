"""Seeded inputs for calibrating and checking the vision networks, made without any data set."""

from __future__ import annotations

import numpy as np

from cases import Tensor

SIDE = 224


def _stretch(side: int) -> Tensor:
    """The matrix that resamples `side` values to SIDE, linearly."""
    places = (np.arange(SIDE) + 0.5) * side / SIDE - 0.5
    return np.stack([np.interp(places, np.arange(side), unit) for unit in np.eye(side)], axis=1)


def image(seed: int) -> Tensor:
    """f32[1,3,SIDE,SIDE] from the distribution of vision.images: noise with detail at several scales."""
    random = np.random.default_rng(seed)
    total = np.zeros((1, 3, SIDE, SIDE))
    for side in (2, 7, 28, SIDE):
        stretch = _stretch(side)
        total += stretch @ random.standard_normal((1, 3, side, side)) @ stretch.T
    return (0.6 * total).astype(np.float32)

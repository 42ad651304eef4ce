"""Seeded inputs for calibrating and checking the networks, made without any data set."""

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


def sentence(seed: int) -> dict[str, Tensor]:
    """MiniLM's inputs for 100 seeded tokens, padded to 128."""
    start, end = 101, 102  # BERT's [CLS] and [SEP]; 0 is padding
    words = np.random.default_rng(seed).integers(2000, 30000, 98)
    ids = np.zeros((1, 128), np.int64)
    ids[0, : len(words) + 2] = [start, *words, end]
    return {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64), "token_type_ids": np.zeros_like(ids)}

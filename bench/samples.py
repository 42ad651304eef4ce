"""Seeded inputs for calibrating and checking the networks, made without any data set."""

from __future__ import annotations

import numpy as np

from cases import Tensor

SIDE = 224
# "The quick brown fox jumps over the lazy dog, and then it runs home." in Piper's numbers for phonemes.
SPOKEN = (
    *(41, 59, 3, 23, 35, 120, 74, 23, 3, 15, 88, 120, 14, 100, 26, 3, 19, 120, 51, 122),
    *(23, 31, 3, 17, 108, 120, 102, 25, 28, 31, 3, 121, 27, 100, 34, 60, 3, 41, 59, 3),
    *(24, 120, 18, 74, 38, 21, 3, 17, 120, 51, 122, 66, 8, 3, 39, 26, 17, 3, 41, 120),
    *(61, 26, 3, 74, 32, 3, 88, 120, 102, 26, 38, 3, 20, 120, 27, 100, 25, 10, 3),
)


def _stretch(side: int, to: int) -> Tensor:
    """The matrix that resamples `side` values to `to`, linearly."""
    places = (np.arange(to) + 0.5) * side / to - 0.5
    return np.stack([np.interp(places, np.arange(side), unit) for unit in np.eye(side)], axis=1)


def image(seed: int, batch: int = 1, height: int = SIDE, width: int = SIDE) -> Tensor:
    """f32[batch,3,height,width] from the distribution of vision.images: noise with detail at several scales."""
    random = np.random.default_rng(seed)
    total = np.zeros((batch, 3, height, width))
    for side in (2, 7, 28, SIDE):
        total += _stretch(side, height) @ random.standard_normal((batch, 3, side, side)) @ _stretch(side, width).T
    return (0.6 * total).astype(np.float32)


def sentence(seed: int) -> dict[str, Tensor]:
    """MiniLM's inputs for 100 seeded tokens, padded to 128."""
    start, end = 101, 102  # BERT's [CLS] and [SEP]; 0 is padding
    words = np.random.default_rng(seed).integers(2000, 30000, 98)
    ids = np.zeros((1, 128), np.int64)
    ids[0, : len(words) + 2] = [start, *words, end]
    return {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64), "token_type_ids": np.zeros_like(ids)}


def tokens(seed: int, batch: int, length: int) -> dict[str, Tensor]:
    """MiniLM's inputs for a batch whose first sentence has this length. The others are shorter, and padded."""
    random = np.random.default_rng(seed)
    lengths = np.array([length, *random.integers(1, length + 1, batch - 1)])
    mask = (np.arange(length) < lengths[:, None]).astype(np.int64)
    ids = random.integers(2000, 30000, (batch, length)) * mask
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def phonemes(count: int) -> dict[str, Tensor]:
    """Piper's inputs for SPOKEN, repeated or cut short, with its padding after each phoneme and with no noise."""
    ids = np.zeros((1, count), np.int64)
    ids[0, ::2] = np.resize(SPOKEN, (count + 1) // 2)
    return {"input": ids, "input_lengths": np.array([count]), "scales": np.array([0, 1, 0], np.float32)}

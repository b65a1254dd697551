"""Sentences with their phonemes: what the LLM learns from."""

from collections.abc import Sequence

import numpy as np

Pair = tuple[str, str]  # text, phonemes
Pairs = Sequence[Pair]


def phoneme_counts(pairs: Pairs) -> np.ndarray:
    return np.array([phonemes.count(" ") + 1 for _, phonemes in pairs])

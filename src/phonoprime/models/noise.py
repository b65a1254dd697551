"""Simulated S2P posteriors: how the CTC head would probably hear a sentence of the text."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch

from phonoprime.models.weights import load_tensors, save_tensors

DELETED = -1
# A phoneme draws its outcome from this share of all outcomes: those of phonemes as rare as it.
NEIGHBOURHOOD = 0.25


@dataclass(frozen=True)
class Posteriors:
    tokens: np.ndarray  # heard phonemes, candidates
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.tokens)


@dataclass(frozen=True)
class Noise:
    """Real outcomes of hearing a phoneme, replayed with rivals that suit another phoneme."""

    phoneme_tokens: np.ndarray  # phonemes; ascending
    rivals: np.ndarray  # phonemes, rivals: the tokens that each is mistaken for
    rival_log_odds: np.ndarray
    rarity: np.ndarray  # phonemes: each one's place among the outcomes, from 0 to 1
    weights: np.ndarray  # outcomes, candidates; the rarest phonemes' outcomes come first
    true_places: np.ndarray  # outcomes: the true phoneme's place; past the end if it has none
    inserted_weights: np.ndarray  # insertions, candidates

    def simulate(self, tokens: list[int], random: np.random.Generator) -> Posteriors:
        true = np.array(tokens, dtype=np.int64)
        rows = np.searchsorted(self.phoneme_tokens, true)
        low = np.clip(self.rarity[rows] - NEIGHBOURHOOD / 2, 0, 1 - NEIGHBOURHOOD)
        drawn = ((low + NEIGHBOURHOOD * random.random(len(rows))) * len(self.weights)).astype(int)
        places = self.true_places[drawn]
        candidates = self._with_true(self._draw_rivals(rows, random), true, places)

        rate = len(self.inserted_weights) / len(self.weights)
        followed = np.flatnonzero(random.random(len(rows)) < rate)
        shapes = random.integers(max(1, len(self.inserted_weights)), size=len(followed))
        candidates = np.insert(
            candidates, followed + 1, self._draw_rivals(rows[followed], random), 0
        )
        weights = np.insert(self.weights[drawn], followed + 1, self.inserted_weights[shapes], 0)
        heard = np.insert(places != DELETED, followed + 1, True)
        return Posteriors(candidates[heard], weights[heard])

    def _draw_rivals(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Sample without replacement, likelier rivals tending to come first."""
        log_odds = self.rival_log_odds[rows]
        order = np.argsort(-(log_odds + random.gumbel(size=log_odds.shape)), axis=1)
        return np.take_along_axis(self.rivals[rows], order[:, : self.weights.shape[1]], axis=1)

    @staticmethod
    def _with_true(rivals: np.ndarray, true: np.ndarray, places: np.ndarray) -> np.ndarray:
        columns, places = np.arange(rivals.shape[1]), places[:, None]
        shifted = np.where(columns > places, np.roll(rivals, 1, axis=1), rivals)
        return np.where(columns == places, true[:, None], shifted)

    def save(self, path: Path) -> None:
        save_tensors(path, {f.name: torch.tensor(getattr(self, f.name)) for f in fields(self)})

    @classmethod
    def load(cls, path: Path) -> Noise:
        return cls(**{name: tensor.numpy() for name, tensor in load_tensors(path)[0].items()})

"""Bootstrap intervals and a paired test, with the utterance as the unit of sampling.

Every function takes one tally per test set and speaks of the mean of their error rates.
Utterances with equal counts are interchangeable, so they are drawn together: the cost of a
resample does not grow with the test set, and the order of the utterances does not matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

SEED = 0
RESAMPLES = 2_000
PERMUTATIONS = 9_999


@dataclass(frozen=True, eq=False)
class Tally:
    """The errors and the reference length of each utterance of one test set."""

    errors: np.ndarray
    lengths: np.ndarray

    @property
    def rate(self) -> float:
        return 100 * int(self.errors.sum()) / int(self.lengths.sum())


@dataclass(frozen=True)
class Comparison:
    """One system's error rate minus another's, in points, on the same utterances."""

    difference: float
    interval: tuple[float, float]
    p_value: float


def mean_rate(tallies: Sequence[Tally]) -> float:
    return sum(tally.rate for tally in tallies) / len(tallies)


def interval(tallies: Sequence[Tally]) -> tuple[float, float]:
    """The 95% percentile bootstrap interval."""
    random = np.random.default_rng(SEED)
    rates = np.mean([_resampled_rates(tally, random) for tally in tallies], axis=0)
    low, high = np.percentile(rates, [2.5, 97.5])
    return float(low), float(high)


def paired_test(first: Sequence[Tally], second: Sequence[Tally]) -> Comparison:
    """Compare two systems whose tallies list the same utterances in the same order.

    The two-sided p-value is the chance of a gap this large if a coin decided, for each
    utterance, which system gave which output.
    """
    gaps = [Tally(a.errors - b.errors, a.lengths) for a, b in zip(first, second, strict=True)]
    random = np.random.default_rng(SEED)
    by_chance = np.mean([_swapped_rates(gap, random) for gap in gaps], axis=0)
    difference = mean_rate(gaps)
    as_large = int((np.abs(by_chance) >= abs(difference) - 1e-12).sum())
    return Comparison(difference, interval(gaps), (as_large + 1) / (PERMUTATIONS + 1))


def _resampled_rates(tally: Tally, random: np.random.Generator) -> np.ndarray:
    base = tally.lengths.max() + 1
    kinds, counts = np.unique(tally.errors * base + tally.lengths, return_counts=True)
    errors, lengths = np.divmod(kinds, base)
    size = counts.sum()
    draws = random.multinomial(size, counts / size, RESAMPLES)
    return 100 * (draws @ errors) / np.maximum(draws @ lengths, 1)


def _swapped_rates(gap: Tally, random: np.random.Generator) -> np.ndarray:
    sizes, counts = np.unique(np.abs(gap.errors), return_counts=True)
    heads = random.binomial(counts, 0.5, (PERMUTATIONS, len(counts)))
    return 100 * ((2 * heads - counts) @ sizes) / gap.lengths.sum()

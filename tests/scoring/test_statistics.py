import itertools

import numpy as np
import pytest

from phonoprime.scoring.statistics import Tally, interval, paired_test


def random_tally(size, rate, seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(3, 20, size)
    return Tally(random.binomial(lengths, rate), lengths)


def test_interval_equals_a_plain_bootstrap():
    tally = random_tally(300, 0.2, seed=1)
    draws = np.random.default_rng(2).integers(0, 300, (4000, 300))
    rates = 100 * tally.errors[draws].sum(1) / tally.lengths[draws].sum(1)
    assert interval([tally]) == pytest.approx(np.percentile(rates, [2.5, 97.5]), abs=0.15)


def test_interval_does_not_depend_on_the_order_of_utterances():
    tally = random_tally(100, 0.2, seed=1)
    assert interval([tally]) == interval([Tally(tally.errors[::-1], tally.lengths[::-1])])


def test_p_value_equals_the_exact_permutation_test():
    first = random_tally(10, 0.3, seed=3)
    second = Tally(np.random.default_rng(4).binomial(first.lengths, 0.2), first.lengths)
    gaps = first.errors - second.errors
    sums = np.array(list(itertools.product([1, -1], repeat=10))) @ gaps
    comparison = paired_test([first], [second])
    assert comparison.p_value == pytest.approx(np.mean(abs(sums) >= abs(gaps.sum())), abs=0.015)
    assert comparison.difference == pytest.approx(first.rate - second.rate)


def test_pairing_finds_a_small_steady_gain_that_intervals_miss():
    better = random_tally(200, 0.3, seed=5)
    worse = Tally(better.errors + (np.arange(200) < 15), better.lengths)
    assert interval([worse])[0] < interval([better])[1]
    comparison = paired_test([worse], [better])
    assert comparison.p_value < 0.001
    assert comparison.interval[0] > 0


def test_a_system_does_not_differ_from_itself():
    tally = random_tally(50, 0.3, seed=6)
    comparison = paired_test([tally], [tally])
    assert (comparison.difference, comparison.interval, comparison.p_value) == (0, (0, 0), 1)

from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonoprime.recognition.viterbi import best_path, spot


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 2), max_size=4), st.integers(1, 5), st.integers(0, 99))
def test_the_best_path_is_the_best_of_all_paths(labels, frames, seed):
    log_probs = np.log(np.random.default_rng(seed).dirichlet(np.ones(3), frames))
    paths = [
        p for p in product(range(3), repeat=frames) if [k for k, _ in groupby(p) if k] == labels
    ]
    found = best_path(log_probs, labels)
    if not paths:
        assert found is None
        return
    best = max(paths, key=lambda path: log_probs[range(frames), path].sum())
    assert found.log_prob == pytest.approx(log_probs[range(frames), best].sum())
    assert tuple(labels[place] if place >= 0 else 0 for place in found.places) == best


def test_phrases_are_spotted_wherever_they_were_heard():
    log_probs = np.log(np.eye(4)[[0, 1, 1, 0, 2, 3, 0, 1, 2, 0]] + 1e-3)
    spots = spot(log_probs, [[1, 2], [2, 1], [3]], limits=np.ones(3))
    assert {(s.phrase, s.start, s.end) for s in spots} == {(0, 1, 5), (0, 7, 9), (2, 5, 6)}

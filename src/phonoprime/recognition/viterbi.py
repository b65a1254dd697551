"""Best CTC paths: through a whole clip for one text, or anywhere in it for many phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from phonoprime.models.ctc import BLANK


@dataclass(frozen=True)
class Path:
    log_prob: float
    places: np.ndarray  # for each frame, the place of its label among the labels, or -1 for blank


@dataclass(frozen=True)
class Spot:
    phrase: int
    start: int
    end: int
    shortfall: float  # in log-probability, against the head's own best guess for those frames


def best_path(log_probs: np.ndarray, labels: Sequence[int]) -> Path | None:
    """None if the labels cannot fit into the frames."""
    states = _with_blanks(labels)[None]
    skips = _may_skip(states)
    scores = np.full(states.shape, -np.inf)
    scores[0, 0] = 0  # before the first frame, from where the first blank or label follows
    moves = []
    for frame in log_probs:
        scores, move = _advance(scores, skips)
        scores += frame[states]
        moves.append(move[0])
    last = states.shape[1] - 1
    state = max(range(max(0, last - 1), last + 1), key=lambda state: scores[0, state])
    log_prob, places = float(scores[0, state]), np.empty(len(log_probs), int)
    if not np.isfinite(log_prob):
        return None
    for frame in reversed(range(len(log_probs))):
        places[frame] = state // 2 if state % 2 else -1
        state -= int(moves[frame][state])
    return Path(log_prob, places)


def spot(
    log_probs: np.ndarray, phrases: Sequence[Sequence[int]], limits: np.ndarray
) -> Iterator[Spot]:
    """Every stretch that falls short of the best guess by less than its phrase's limit."""
    lasts, rows = np.array([2 * len(phrase) - 2 for phrase in phrases]), np.arange(len(phrases))
    states = np.full((len(phrases), lasts.max() + 1), BLANK)
    for row, phrase in enumerate(phrases):
        states[row, : lasts[row] + 1] = _with_blanks(phrase)[1:-1]
    skips, columns = _may_skip(states), np.arange(states.shape[1])
    scores, starts = np.full(states.shape, -np.inf), np.zeros(states.shape, int)
    for time, frame in enumerate(log_probs - log_probs.max(axis=1, keepdims=True)):
        scores, move = _advance(scores, skips)
        starts = np.take_along_axis(starts, columns - move, axis=1)
        fresh = scores[:, 0] < 0
        scores[fresh, 0], starts[fresh, 0] = 0, time
        scores += frame[states]
        for row in np.flatnonzero(scores[rows, lasts] > -limits).tolist():
            yield Spot(row, starts[row, lasts[row]], time + 1, -scores[row, lasts[row]])


def _with_blanks(labels: Sequence[int]) -> np.ndarray:
    states = np.full(2 * len(labels) + 1, BLANK)
    states[1::2] = labels
    return states


def _may_skip(states: np.ndarray) -> np.ndarray:
    """The blank before a label may be left out, unless it parts two equal labels."""
    return states[:, 2:] != states[:, :-2]


def _advance(scores: np.ndarray, skips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each state's best score one frame on, and how many states back that came from."""
    options = np.full((3, *scores.shape), -np.inf)
    options[0], options[1, :, 1:] = scores, scores[:, :-1]
    options[2, :, 2:] = np.where(skips, scores[:, :-2], -np.inf)
    return options.max(axis=0), options.argmax(axis=0)

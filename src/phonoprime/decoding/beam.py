"""Batched beam search. By default it ranks and stops as transformers' `generate` does."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from phonoprime.decoding.stepper import Stepper

# What to add to the log-probabilities of rows of candidate tokens, given each row's history.
Advisor = Callable[[list[tuple[int, ...]], np.ndarray], np.ndarray]
ADVISED_CANDIDATES = 24


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: tuple[int, ...]
    log_prob: float
    row: int  # in the stepper, of the hypothesis that this one continues


Ranking = Callable[[Hypothesis], float]


def by_mean(hypothesis: Hypothesis) -> float:
    return hypothesis.log_prob / len(hypothesis.tokens)


def by_total(hypothesis: Hypothesis) -> float:
    return hypothesis.log_prob


class Beam:
    """The search for one prompt."""

    def __init__(self, width: int, bound: int, end: int, ranking: Ranking) -> None:
        self.width, self.bound, self.end, self.score = width, bound, end, ranking
        self.running = [Hypothesis((), 0.0, 0)]
        self.finished: list[Hypothesis] = []

    def extend(self, first_row: int, log_probs: list[list[float]], tokens: list[list[int]]) -> None:
        """Take each running hypothesis's likeliest next tokens, found from `first_row` on."""
        options = [
            (parent.log_prob + log_prob, parent.tokens, token, row)
            for row, parent in enumerate(self.running, first_row)
            for log_prob, token in zip(log_probs[row], tokens[row], strict=True)
        ]
        options.sort(key=lambda option: -option[0])
        self.running = []
        for rank, (log_prob, before, token, row) in enumerate(options[: 2 * self.width]):
            hypothesis = Hypothesis((*before, token), log_prob, row)
            if token != self.end and len(hypothesis.tokens) < self.bound:
                self.running.append(hypothesis)
            elif rank < self.width:
                self.finished.append(hypothesis)
        self.finished = sorted(self.finished, key=self.score, reverse=True)[: self.width]
        self.running = self.running[: self.width] if self._can_improve() else []

    def _can_improve(self) -> bool:
        if len(self.finished) < self.width:
            return True
        return bool(self.running) and self.score(self.running[0]) > self.score(self.finished[-1])


def beam_search(
    stepper: Stepper,
    bounds: Sequence[int],
    end: int,
    width: int,
    no_repeat_ngram: int = 0,
    advisor: Advisor | None = None,
    ranking: Ranking = by_mean,
) -> list[list[Hypothesis]]:
    """Each prompt's hypotheses, best first. They close with `end`, or ran into their bound."""
    beams = [Beam(width, bound, end, ranking) for bound in bounds]
    running = [hypothesis for beam in beams for hypothesis in beam.running]
    while running:
        log_probs = stepper.log_probs
        if no_repeat_ngram:
            _ban_repeats(log_probs, running, no_repeat_ngram)
        (values, tokens), first_row = _best(log_probs, running, 2 * width, advisor), 0
        for beam in beams:
            if rows := len(beam.running):
                beam.extend(first_row, values, tokens)
                first_row += rows
        running = [hypothesis for beam in beams for hypothesis in beam.running]
        if running:
            stepper.advance([h.row for h in running], [h.tokens[-1] for h in running])
    return [beam.finished for beam in beams]


def _best(
    log_probs: torch.Tensor, running: Sequence[Hypothesis], count: int, advisor: Advisor | None
) -> tuple[list[list[float]], list[list[int]]]:
    candidates = min(max(count, ADVISED_CANDIDATES) if advisor else count, log_probs.shape[1])
    values, tokens = (part.cpu().numpy() for part in log_probs.topk(candidates))
    if advisor:
        values = values + advisor([hypothesis.tokens for hypothesis in running], tokens)
        kept = np.argsort(-values)[:, :count]
        values, tokens = (np.take_along_axis(part, kept, axis=1) for part in (values, tokens))
    return values.tolist(), tokens.tolist()


def _ban_repeats(log_probs: torch.Tensor, running: Sequence[Hypothesis], size: int) -> None:
    for row, hypothesis in enumerate(running):
        tokens = hypothesis.tokens
        context = tokens[len(tokens) - size + 1 :]
        ends = range(size - 1, len(tokens))
        banned = [tokens[end] for end in ends if tokens[end - size + 1 : end] == context]
        if banned:
            log_probs[row, banned] = -math.inf

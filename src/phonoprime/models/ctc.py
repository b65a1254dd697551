"""The CTC head, its loss, and what it heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from phonoprime.models.frames import Frames

BLANK = 0
Units = Literal["phonemes", "graphemes"]


@dataclass(frozen=True, slots=True)
class Run:
    """Consecutive frames whose likeliest label is the same, and not the blank."""

    label: int
    start: int
    end: int


def split_units(text: str, units: Units) -> list[str]:
    return text.split() if units == "phonemes" else list(text)


class CtcHead(nn.Module):
    def __init__(self, width: int, inventory: Sequence[str], units: Units) -> None:
        super().__init__()
        self.inventory, self.units = list(inventory), units
        self.labels = ["", *inventory]
        self.ids = {label: index for index, label in enumerate(self.labels)}
        self.linear = nn.Linear(width, len(self.labels))

    def encode(self, text: str) -> list[int]:
        """Labels that training never met have no output, and are left out."""
        return [self.ids[unit] for unit in split_units(text, self.units) if unit in self.ids]

    def decode(self, runs: Sequence[Run]) -> str:
        return (" " if self.units == "phonemes" else "").join(self.labels[r.label] for r in runs)

    def forward(self, states: Frames) -> Frames:
        """Log-probabilities of the labels."""
        return Frames(self.linear(states.values).float().log_softmax(dim=-1), states.lengths)


def ctc_loss(log_probs: Frames, targets: Sequence[list[int]]) -> Tensor:
    # Stretching can leave a fast clip with too few frames for one step.
    return ctc_losses(log_probs, targets, zero_infinity=True).sum()


def ctc_losses(
    log_probs: Frames, targets: Sequence[list[int]], zero_infinity: bool = False
) -> Tensor:
    """Each row's negative log-likelihood: infinite where its target cannot fit."""
    labels = torch.tensor([label for target in targets for label in target], dtype=torch.long)
    return F.ctc_loss(
        log_probs.values.transpose(0, 1),
        labels.to(log_probs.values.device),
        torch.tensor(log_probs.lengths),
        torch.tensor([len(target) for target in targets]),
        blank=BLANK,
        reduction="none",
        zero_infinity=zero_infinity,
    )


def heard_runs(log_probs: Frames) -> list[list[Run]]:
    best = log_probs.values.argmax(dim=-1).tolist()
    return [_runs(row[:length]) for row, length in zip(best, log_probs.lengths, strict=True)]


def _runs(labels: list[int]) -> list[Run]:
    runs, start = [], 0
    for label, frames in groupby(labels):
        end = start + len(list(frames))
        if label != BLANK:
            runs.append(Run(label, start, end))
        start = end
    return runs

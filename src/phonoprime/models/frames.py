"""Padded batches of frame sequences."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence


@dataclass(frozen=True)
class Frames:
    values: Tensor  # batch, frames, width; what lies past a row's length is arbitrary
    lengths: list[int]

    @classmethod
    def pad(cls, rows: Sequence[Tensor]) -> "Frames":
        return cls(pad_sequence(list(rows), batch_first=True), [len(row) for row in rows])

    def valid(self) -> Tensor:
        """Which frames are real: batch, frames."""
        positions = torch.arange(self.values.shape[1], device=self.values.device)
        return positions < torch.tensor(self.lengths, device=self.values.device)[:, None]

    def zero_padded(self) -> Tensor:
        return self.values.masked_fill(~self.valid()[..., None], 0)

    def rows(self) -> list[Tensor]:
        return [row[:n] for row, n in zip(self.values.unbind(), self.lengths, strict=True)]

    def stacked(self, count: int) -> "Frames":
        """Join each `count` frames into one. Zeros fill the last, so that no speech is cut off."""
        batch, frames, width = self.values.shape
        values = F.pad(self.zero_padded(), (0, 0, 0, -frames % count))
        lengths = [-(-length // count) for length in self.lengths]
        return Frames(values.reshape(batch, -1, width * count), lengths)

"""Padded batches of frame sequences."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F


def pad_to_multiple(values: Tensor, axis: int, multiple: int) -> Tensor:
    missing = -values.shape[axis] % multiple
    return F.pad(values, [0, 0] * (values.ndim - axis - 1) + [0, missing]) if missing else values


@dataclass(frozen=True)
class Frames:
    values: Tensor  # batch, frames, width; what lies past a row's length is arbitrary
    lengths: list[int]

    @classmethod
    def pad(cls, rows: Sequence[Tensor], multiple: int = 1) -> Frames:
        lengths = [len(row) for row in rows]
        frames = -(-max(lengths) // multiple) * multiple
        values = rows[0].new_zeros(len(rows), frames, rows[0].shape[1])
        for padded, row in zip(values, rows, strict=True):
            padded[: len(row)] = row
        return cls(values, lengths)

    def valid(self) -> Tensor:
        """Which frames are real: batch, frames."""
        positions = torch.arange(self.values.shape[1], device=self.values.device)
        return positions < torch.tensor(self.lengths, device=self.values.device)[:, None]

    def zero_padded(self) -> Tensor:
        return torch.where(self.valid()[..., None], self.values, 0)

    def rows(self) -> list[Tensor]:
        return [row[:n] for row, n in zip(self.values.unbind(), self.lengths, strict=True)]

    def stacked(self, count: int) -> Frames:
        """Join each `count` frames into one. Zeros fill the last, so that no speech is cut off."""
        batch, _, width = self.values.shape
        values = pad_to_multiple(self.zero_padded(), 1, count)
        lengths = [-(-length // count) for length in self.lengths]
        return Frames(values.reshape(batch, -1, width * count), lengths)

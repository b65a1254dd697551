"""Cross-entropy in fp32 a few rows at a time, so that no fp32 copy of all the logits exists."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

CPU_CHUNK_LOGITS = 2**18  # stays in a core's cache
GPU_CHUNK_LOGITS = 2**26


def _chunks(logits: Tensor, *others: Tensor) -> Iterator[tuple[Tensor, ...]]:
    rows = max(4, (CPU_CHUNK_LOGITS if logits.is_cpu else GPU_CHUNK_LOGITS) // logits.shape[1])
    return zip(*(tensor.split(rows) for tensor in (logits, *others)), strict=True)


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, labels: Tensor) -> Tensor:
        context.save_for_backward(logits, labels)
        log_probs = [
            rows.float().log_softmax(dim=1).gather(1, true)
            for rows, true in _chunks(logits, labels[:, None])
        ]
        return -torch.cat(log_probs).sum()

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor, None]:
        logits, labels = context.saved_tensors
        gradient = torch.empty_like(logits)
        for rows, true, out in _chunks(logits, labels[:, None], gradient):
            probabilities = rows.float().softmax(dim=1)
            probabilities.scatter_(1, true, probabilities.gather(1, true) - 1)
            out.copy_(probabilities.mul_(scale))
        return gradient, None


def summed_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return _CrossEntropy.apply(logits, labels)

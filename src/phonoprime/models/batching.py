"""Run work in batches of like length that fit in memory."""

from collections.abc import Callable, Sequence

import torch


def like_length_groups(lengths: Sequence[float], budget: float) -> list[list[int]]:
    """Group indices, longest first, so that a group padded to its longest stays within budget."""
    groups: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if groups and (len(groups[-1]) + 1) * lengths[groups[-1][0]] <= budget:
            groups[-1].append(index)
        else:
            groups.append([index])
    return groups


def map_in_batches[Item, Result](
    work: Callable[[list[Item]], list[Result]],
    items: Sequence[Item],
    lengths: Sequence[float],
    budget: float,
) -> list[Result]:
    """Results in the items' order. A batch that runs out of memory is tried again in halves."""
    results: dict[int, Result] = {}
    pending = like_length_groups(lengths, budget)[::-1]
    while pending:
        group = pending.pop()
        try:
            results.update(zip(group, work([items[index] for index in group]), strict=True))
        except (MemoryError, RuntimeError) as error:
            if len(group) == 1 or not is_out_of_memory(error):
                raise
            pending += [group[len(group) // 2 :], group[: len(group) // 2]]
    return [results[index] for index in range(len(items))]


def is_out_of_memory(error: BaseException) -> bool:
    # PyTorch's CPU allocator has no error type of its own.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "t allocate" in str(error)

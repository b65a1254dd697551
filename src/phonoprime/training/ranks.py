"""The processes that share a run. All of them make each call here; one alone pays nothing."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import distributed as dist

from phonoprime.errors import PhonoprimeError
from phonoprime.models.hardware import pick_device
from phonoprime.progress import console

# The others wait while the first prepares the data. A dead process is noticed without this.
PATIENCE = timedelta(days=1)


def _in_group() -> bool:
    return dist.is_available() and dist.is_initialized()


def count() -> int:
    return dist.get_world_size() if _in_group() else 1


def rank() -> int:
    return dist.get_rank() if _in_group() else 0


def under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


@contextmanager
def joined(device: str, address: str = "env://") -> Iterator[None]:
    """Join the other processes, if torchrun started this one."""
    if _in_group() or not under_torchrun():
        yield
        return
    backend = "gloo"
    if pick_device(device).type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        backend = "cpu:gloo,cuda:nccl"
    size, own = int(os.environ["WORLD_SIZE"]), int(os.environ["RANK"])
    dist.init_process_group(backend, address, PATIENCE, size, own)
    console.quiet = own > 0
    yield
    wait_for_all()
    dist.destroy_process_group()


def gather[Item](value: Item) -> list[Item]:
    """Every process's value, in order of rank."""
    if count() == 1:
        return [value]
    values: list[Any] = [None] * count()
    dist.all_gather_object(values, value)
    return values


def wait_for_all() -> None:
    gather(None)  # a barrier would go to the GPUs, which have nothing to wait for


def once[Result](work: Callable[[], Result]) -> Result:
    """The first process does the work, and all get its result or its error."""
    if count() == 1:
        return work()
    outcome: list[Any] = [None, None]
    if rank() == 0:
        try:
            outcome[0] = work()
        except (PhonoprimeError, OSError) as error:
            outcome[1] = error
    dist.broadcast_object_list(outcome)
    if outcome[1]:
        raise outcome[1]
    return outcome[0]


@contextmanager
def held_by_first(lock: AbstractContextManager[Any]) -> Iterator[None]:
    with ExitStack() as stack:

        def take() -> None:
            stack.enter_context(lock)

        once(take)
        yield


def own_share() -> slice:
    return slice(rank(), None, count())


def share_out[Item, Result](
    work: Callable[[list[Item]], list[Result]], items: Sequence[Item]
) -> list[Result]:
    """Each item goes to one process, and all get every result, in the items' order."""
    shares = gather(work(list(items[own_share()])))
    return [shares[index % len(shares)][index // len(shares)] for index in range(len(items))]

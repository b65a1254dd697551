"""A stage's two checkpoints: the last, to resume from, and the best on dev, to keep.

They are PyTorch's distributed checkpoints, which any number of processes can read back.
"""

import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.distributed import checkpoint as dcp

from phonoprime.errors import PhonoprimeError
from phonoprime.storage import read_json, write_json
from phonoprime.training import ranks
from phonoprime.training.task import DevScore

FOLDER, STATE_FILE = "checkpoints", "state.json"


class Slot:
    """Holds one checkpoint. A new one gets the next number, and only then is the old one pruned."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def state(self) -> Any:
        def read() -> Any:
            numbers = self._numbers()
            return read_json(self.folder / str(max(numbers)) / STATE_FILE) if numbers else None

        return ranks.once(read)

    def save(self, tensors: dict[str, Tensor], state: dict[str, Any]) -> None:
        draft = self.folder / "draft"

        def publish() -> None:
            write_json(draft / STATE_FILE, state)
            older = self._numbers()
            draft.rename(self.folder / str(max(older, default=0) + 1))
            for number in older:
                shutil.rmtree(self.folder / str(number))

        ranks.once(lambda: shutil.rmtree(draft, ignore_errors=True))
        _transfer(dcp.save, tensors, draft, "Free some disk space and run the same command again")
        ranks.once(publish)

    def load(self, tensors: dict[str, Tensor]) -> None:
        newest = self.folder / str(ranks.once(lambda: max(self._numbers())))
        _transfer(dcp.load, tensors, newest, f"Delete {self.folder.parent} to start the stage anew")

    def _numbers(self) -> list[int]:
        return [int(path.name) for path in self.folder.glob("[0-9]*")]


class Checkpoints:
    def __init__(
        self, folder: Path, weights: dict[str, Tensor], optimizer: torch.optim.Optimizer
    ) -> None:
        self.last_slot, self.best_slot = (Slot(folder / FOLDER / n) for n in ("last", "best"))
        self.weights, self.optimizer = weights, optimizer
        best = self.best_slot.state()
        self.best = DevScore(**best) if best else None

    def save_last(self, state: dict[str, Any]) -> None:
        self.last_slot.save(self.weights | self._moments(), state)

    def resume(self) -> dict[str, Any] | None:
        """Restore the weights and the optimizer, and return the state saved with them."""
        if state := self.last_slot.state():
            self.last_slot.load(self.weights | self._moments())
        return state

    def offer(self, score: DevScore) -> None:
        if self.best is None or score.rank < self.best.rank:
            self.best_slot.save(self.weights, vars(score))
            self.best = score

    def restore_best(self) -> None:
        if self.best is not None:
            self.best_slot.load(self.weights)

    def _moments(self) -> dict[str, Tensor]:
        """Adam's live state. Before its first step it has none to save or to load into."""
        for weight in self.weights.values():
            if not self.optimizer.state[weight]:
                moments = {kind: torch.zeros_like(weight) for kind in ("exp_avg", "exp_avg_sq")}
                self.optimizer.state[weight] = moments | {
                    "step": torch.zeros((), device=weight.device)
                }
        return {
            f"{name}/{kind}": moment
            for name, weight in self.weights.items()
            for kind, moment in self.optimizer.state[weight].items()
        }


def remove_checkpoints(folder: Path) -> None:
    shutil.rmtree(folder / FOLDER, ignore_errors=True)


def _transfer(
    move: Callable[..., Any], tensors: dict[str, Tensor], folder: Path, remedy: str
) -> None:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "torch.distributed is")  # that there is one process
            move({name: t.detach() for name, t in tensors.items()}, checkpoint_id=folder)
    except dcp.CheckpointException as wrapper:
        cause = next(iter(wrapper.failures.values()))[0]
        if not isinstance(cause, Exception):  # it wraps even Ctrl-C
            raise cause from None
        raise PhonoprimeError(f"the checkpoint {folder} failed ({cause}). {remedy}.") from None

"""A stage's two checkpoints: the last, to resume from, and the best on dev, to keep."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from phonoprime.models.weights import copy_into, load_tensors, save_tensors
from phonoprime.training.task import DevScore

LAST_FILE, BEST_FILE = "last.safetensors", "best.safetensors"


class Checkpoints:
    def __init__(
        self, folder: Path, weights: dict[str, Tensor], optimizer: torch.optim.Optimizer
    ) -> None:
        self.last_path, self.best_path = folder / LAST_FILE, folder / BEST_FILE
        self.weights, self.optimizer = weights, optimizer
        self.best: DevScore | None = None
        if self.best_path.exists():
            self.best = DevScore(**json.loads(load_tensors(self.best_path)[1]))

    def save_last(self, state: dict[str, Any]) -> None:
        moments = {
            f"{name}/{kind}": moment
            for name, weight in self.weights.items()
            for kind, moment in self.optimizer.state.get(weight, {}).items()
        }
        save_tensors(self.last_path, self.weights | moments, json.dumps(state))

    def resume(self) -> dict[str, Any] | None:
        """Restore the weights and the optimizer, and return the state saved with them."""
        if not self.last_path.exists():
            return None
        tensors, state = load_tensors(self.last_path)
        copy_into(self.weights, tensors, self.last_path)
        for key, moment in tensors.items():
            name, _, kind = key.partition("/")
            if kind:
                weight = self.weights[name]
                self.optimizer.state[weight][kind] = moment.to(weight.device, copy=True)
        return json.loads(state)

    def offer(self, score: DevScore) -> None:
        if self.best is None or score.rank < self.best.rank:
            save_tensors(self.best_path, self.weights, json.dumps(vars(score)))
            self.best = score

    def restore_best(self) -> None:
        if self.best is not None:
            copy_into(self.weights, load_tensors(self.best_path)[0], self.best_path)


def remove_checkpoints(folder: Path) -> None:
    for name in LAST_FILE, BEST_FILE:
        (folder / name).unlink(missing_ok=True)

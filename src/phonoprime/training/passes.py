"""Run a batch through a task, split among the processes and into micro-batches that fit."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parametrize

from phonoprime.errors import PhonoprimeError, RestartNeededError
from phonoprime.models.batching import is_out_of_memory, like_length_groups
from phonoprime.models.hardware import autocast, device_of
from phonoprime.progress import note
from phonoprime.storage import read_json, write_json
from phonoprime.training import ranks
from phonoprime.training.checkpoints import FOLDER as CHECKPOINTS
from phonoprime.training.engines import Engine
from phonoprime.training.memory import positions_that_fit
from phonoprime.training.task import DevScore, Example, Task

BUDGET_FILE = "positions.json"


class Passes:
    """Losses are per target of the whole batch, so no way of splitting it changes them."""

    def __init__(self, task: Task[Any], engine: Engine, budget: int | None, folder: Path) -> None:
        self.task, self.engine, self.device = task, engine, device_of(task.model)
        self.budget = budget or positions_that_fit(task.model, engine.shards, task.position_bytes())
        task.model.train()  # making the task may have left some of its parts in eval mode
        self.budget_file = folder / CHECKPOINTS / BUDGET_FILE
        if self.budget_file.exists():
            self.budget = min(self.budget, read_json(self.budget_file))

    def gradient(self, indices: list[int], random: np.random.Generator) -> float:
        """Leave the batch's gradient on the weights, and return its loss."""
        if not self.task.model.training:
            self.task.model.train()
        self.task.start_step(random)
        seed = int(random.integers(2**62)) + ranks.rank()
        examples = self.task.examples(indices, random, ranks.own_share())
        targets = max(1, sum(ranks.gather(_target_count(examples))))
        while True:
            self.engine.clear_gradients()
            torch.manual_seed(seed)
            try:
                loss = self._accumulate(examples, indices, scale=ranks.count() / targets)
                break
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
                self._shrink_budget(examples)
        self.engine.combine_gradients()
        return sum(ranks.gather(loss)) / ranks.count()

    @torch.no_grad()
    def dev_score(self) -> DevScore | None:
        """None when there is no dev, or its loss is not finite."""
        self.task.model.eval()
        self.engine.clear_gradients()
        examples = self.task.dev_examples()
        return self.engine.evaluate(partial(self._score, examples)) if examples else None

    def _score(self, examples: list[Example]) -> DevScore | None:
        scale = 1 / max(1, _target_count(examples))
        groups = self._groups(examples[ranks.own_share()])
        loss = sum(ranks.gather(sum(self._loss(group, scale).item() for group in groups)))
        if not math.isfinite(loss):
            return None
        with autocast(self.device), parametrize.cached():
            return DevScore(loss, self.task.dev_error(examples, self.budget))

    def _accumulate(self, examples: Sequence[Example], indices: list[int], scale: float) -> float:
        passes = [(group, scale) for group in self._groups(examples)]
        if self.engine.in_lockstep and (idle := max(ranks.gather(len(passes))) - len(passes)):
            passes += [(self.task.examples(indices[:1], np.random.default_rng(0)), 0.0)] * idle
        return float(sum(self.engine.accumulate(partial(self._loss, *one)) for one in passes))

    def _groups(self, examples: Sequence[Example]) -> list[list[Example]]:
        groups = like_length_groups([example.positions for example in examples], self.budget)
        return [[examples[index] for index in group] for group in groups]

    def _loss(self, examples: list[Example], scale: float) -> Tensor:
        with autocast(self.device), parametrize.cached():
            return self.task.loss(examples) * scale

    def _shrink_budget(self, examples: Sequence[Example]) -> None:
        sizes = [len(group) * group[0].positions for group in self._groups(examples) if group[1:]]
        if not sizes:
            raise PhonoprimeError(
                "one example at a time does not fit in memory. Lower data.max_seconds, or set "
                "compute.recompute_activations=true or llm.lora_rank=32."
            ) from None
        self.budget = max(sizes) // 2
        if self.engine.in_lockstep:  # the others are waiting inside a pass that cannot be undone
            write_json(self.budget_file, self.budget)
            raise RestartNeededError(
                f"out of memory. The same command goes on with {self.budget} positions a pass."
            ) from None
        note(f"Out of memory: going on with micro-batches of {self.budget} positions.")


def _target_count(examples: Sequence[Example]) -> int:
    return sum(len(example.target) for example in examples)

"""The one loop that trains every stage."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils import parametrize

from phonoprime.config.schema import ComputeSettings, StageSettings
from phonoprime.errors import PhonoprimeError
from phonoprime.models.batching import is_out_of_memory, like_length_groups
from phonoprime.models.hardware import autocast, device_of
from phonoprime.models.weights import trainable_tensors
from phonoprime.progress import note, progress
from phonoprime.training.checkpoints import Checkpoints
from phonoprime.training.metrics import Metrics, open_metrics
from phonoprime.training.schedule import BatchOrder, Schedule
from phonoprime.training.task import DevScore, Example, Task

MAX_GRADIENT_NORM = 1.0
MAX_FAILED_STEPS = 20
STEPS_BETWEEN_LOGS = 20
MAX_CHECKPOINT_SHARE = 0.05  # of the time; a large model's checkpoint takes a minute to write


class Trainer:
    """Trains the task's parameters that require gradients, resuming from `folder`."""

    def __init__(
        self,
        task: Task[Any],
        settings: StageSettings,
        compute: ComputeSettings,
        seed: int,
        folder: Path,
    ) -> None:
        self.task, self.compute, self.seed, self.folder = task, compute, seed, folder
        self.schedule = Schedule.sized(settings, len(task.lengths))
        self.order = BatchOrder(task.lengths, self.schedule.batch, seed)
        self.device = device_of(task.model)
        self.budget = compute.micro_batch_positions
        weights = trainable_tensors(task.model)
        self.weights = list(weights.values())
        groups = [
            {
                "params": [w for w in self.weights if w.ndim > 1],
                "weight_decay": settings.weight_decay,
            },
            {"params": [w for w in self.weights if w.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.checkpoints = Checkpoints(folder, weights, self.optimizer)
        self.failed_steps = 0

    def fit(self, label: str, start_competes: bool = False) -> DevScore | None:
        """Leave the best weights in the model. With `start_competes`, those may be the first."""
        state = self.checkpoints.resume() or {"done": 0, "records": []}
        done, steps = state["done"], self.schedule.steps
        note(f"{label}: {steps} steps" + (f", resuming after step {done}" if done else ""))
        next_save = time.monotonic() + self.compute.checkpoint_seconds
        with (
            open_metrics(self.folder, state["records"]) as metrics,
            progress(label, steps, done) as advance,
        ):
            if done == 0 and (start_competes or steps == 0):
                self._evaluate(label, 0, metrics)
            for step in range(done, steps):
                loss = self.step(step)
                if (step + 1) % STEPS_BETWEEN_LOGS == 0 or step + 1 == steps:
                    metrics.log(step + 1, loss=loss, rate=self.schedule.rate(step))
                if self.schedule.evaluates_after(step + 1):
                    self._evaluate(label, step + 1, metrics)
                if time.monotonic() >= next_save:
                    next_save = self._save(step + 1, metrics)
                advance(1)
        self.checkpoints.restore_best()
        return self.checkpoints.best

    def step(self, step: int) -> float | None:
        """Take one step and return its loss, or change nothing if that is not finite."""
        random = np.random.default_rng([self.seed, step, 1])
        examples = self.task.examples(self.order[step], random)
        loss = self._gradient(examples, seed=int(random.integers(2**63)))
        norm = torch.nn.utils.clip_grad_norm_(self.weights, MAX_GRADIENT_NORM)
        if not math.isfinite(loss + norm.item()):
            self._count_failure(step)
            return None
        self.failed_steps = 0
        for group in self.optimizer.param_groups:
            group["lr"] = self.schedule.rate(step)
        self.optimizer.step()
        return loss

    def _gradient(self, examples: Sequence[Example], seed: int) -> float:
        """The gradient of the loss per target, however the examples are split to fit memory."""
        if not self.task.model.training:
            self.task.model.train()
        while True:
            self.optimizer.zero_grad()
            torch.manual_seed(seed)
            try:
                return self._mean_loss(examples)
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
                self._shrink_budget(examples)

    def _mean_loss(self, examples: Sequence[Example]) -> float:
        targets = max(1, sum(len(example.target) for example in examples))
        total = torch.zeros((), device=self.device)
        for group in like_length_groups([example.positions for example in examples], self.budget):
            with autocast(self.device), parametrize.cached():
                loss = self.task.loss([examples[index] for index in group]) / targets
            if loss.requires_grad:
                loss.backward()
            total += loss.detach()
        return total.item()

    def _shrink_budget(self, examples: Sequence[Example]) -> None:
        if self.budget <= min(example.positions for example in examples):
            raise PhonoprimeError(
                "one example at a time does not fit in memory. "
                "Choose smaller backbones (--preset cpu), or lower data.max_seconds."
            ) from None
        self.budget //= 2
        note(f"Out of memory: going on with micro-batches of {self.budget} positions.")

    def _count_failure(self, step: int) -> None:
        self.failed_steps += 1
        if self.failed_steps == 1:
            note(f"Step {step + 1} was skipped: its loss or gradient is not finite.")
        if self.failed_steps == MAX_FAILED_STEPS:
            raise PhonoprimeError(
                f"the loss was not finite for {MAX_FAILED_STEPS} steps in a row. "
                "Lower this stage's rate with --set."
            )

    @torch.no_grad()
    def _evaluate(self, label: str, done: int, metrics: Metrics) -> None:
        self.task.model.eval()
        examples = self.task.dev_examples()
        if not examples:
            return
        loss = self._mean_loss(examples)
        if not math.isfinite(loss):
            return
        with autocast(self.device), parametrize.cached():
            score = DevScore(loss, self.task.dev_error(examples, self.budget))
        self.checkpoints.offer(score)
        metrics.log(done, dev_loss=score.loss, dev_error=score.error)
        error = "" if score.error is None else f"error {score.error:.1f}%, "
        note(f"{label}: step {done}, dev {error}loss {score.loss:.3f}")

    def _save(self, done: int, metrics: Metrics) -> float:
        """Save, and return when to save next."""
        started = time.monotonic()
        self.checkpoints.save_last({"done": done, "records": metrics.records})
        if not self.compute.checkpoint_seconds:
            return started
        spent = time.monotonic() - started
        return started + max(self.compute.checkpoint_seconds, spent / MAX_CHECKPOINT_SHARE)

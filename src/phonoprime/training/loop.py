"""The one loop that trains every stage."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from phonoprime.config.schema import ComputeSettings, StageSettings
from phonoprime.errors import PhonoprimeError
from phonoprime.progress import note, progress
from phonoprime.training import ranks
from phonoprime.training.checkpoints import Checkpoints
from phonoprime.training.engines import choose_engine, whole
from phonoprime.training.memory import recompute_activations
from phonoprime.training.metrics import Metrics, open_metrics
from phonoprime.training.passes import Passes
from phonoprime.training.schedule import BatchOrder, Schedule
from phonoprime.training.task import DevScore, Task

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
        if compute.recompute_activations:
            recompute_activations(task.model)
        self.engine = choose_engine(task.model, compute)
        self.passes = Passes(task, self.engine, compute.micro_batch_positions, folder)
        self.weights = list(self.engine.weights.values())
        groups = [
            {
                "params": [w for w in self.weights if w.ndim > 1],
                "weight_decay": settings.weight_decay,
            },
            {"params": [w for w in self.weights if w.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.checkpoints = Checkpoints(folder, self.engine.weights, self.optimizer)
        self.failed_steps = 0

    def fit(self, label: str, start_competes: bool = False) -> DevScore | None:
        """Leave the best weights in the model. With `start_competes`, those may be the first."""
        state = self.checkpoints.resume() or {"done": 0, "records": []}
        done, steps = state["done"], self.schedule.steps
        shared = f" on {ranks.count()} devices by {self.engine.name}" if ranks.count() > 1 else ""
        note(f"{label}: {steps} steps{shared}" + (f", resuming after step {done}" if done else ""))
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
                if any(ranks.gather(time.monotonic() >= next_save)):
                    next_save = self._save(step + 1, metrics)
                advance(1)
        self.checkpoints.restore_best()
        self.optimizer.state.clear()
        self.engine.release()
        return self.checkpoints.best

    def step(self, step: int) -> float | None:
        """Take one step and return its loss, or change nothing if that is not finite."""
        loss = self.passes.gradient(self.order[step], np.random.default_rng([self.seed, step, 1]))
        norm = whole(torch.nn.utils.clip_grad_norm_(self.weights, MAX_GRADIENT_NORM))
        if not math.isfinite(loss + norm.item()):
            self._count_failure(step)
            return None
        self.failed_steps = 0
        for group in self.optimizer.param_groups:
            group["lr"] = self.schedule.rate(step)
        self.optimizer.step()
        return loss

    def _count_failure(self, step: int) -> None:
        self.failed_steps += 1
        if self.failed_steps == 1:
            note(f"Step {step + 1} was skipped: its loss or gradient is not finite.")
        if self.failed_steps == MAX_FAILED_STEPS:
            raise PhonoprimeError(
                f"the loss was not finite for {MAX_FAILED_STEPS} steps in a row. "
                "Lower this stage's rate with --set."
            )

    def _evaluate(self, label: str, done: int, metrics: Metrics) -> None:
        if score := self.passes.dev_score():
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

"""What each step trains on and at what rate: pure functions of the seed and the step."""

import math
from dataclasses import dataclass

import numpy as np

from phonoprime.config.schema import StageSettings

BATCHES_SORTED_TOGETHER = 40
MAX_WARMUP_SHARE = 0.2


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    warmup: int
    peak_rate: float
    evaluations: int

    @classmethod
    def sized(cls, settings: StageSettings, examples: int) -> Schedule:
        """Fit a stage's settings to the amount of data."""
        batch = min(settings.batch, examples)
        steps = max(math.ceil(settings.epochs * examples / batch), settings.min_steps)
        if settings.max_steps is not None:
            steps = min(steps, settings.max_steps)
        warmup = min(settings.warmup, int(MAX_WARMUP_SHARE * steps))
        return cls(steps, batch, warmup, settings.rate, settings.evaluations)

    def rate(self, step: int) -> float:
        """Linear warm-up, then cosine decay. Steps count from zero."""
        if step < self.warmup:
            return self.peak_rate * (step + 1) / self.warmup
        progress = (step - self.warmup) / (self.steps - self.warmup)
        return self.peak_rate * (1 + math.cos(math.pi * progress)) / 2

    def evaluates_after(self, done: int) -> bool:
        return done * self.evaluations // self.steps > (done - 1) * self.evaluations // self.steps


class BatchOrder:
    """Shuffled batches of like length, in which each epoch holds every example once."""

    def __init__(self, lengths: np.ndarray, batch: int, seed: int) -> None:
        self.lengths, self.seed = lengths, seed
        self.batches_per_epoch = math.ceil(len(lengths) / batch)
        self.epoch = -1
        self.batches: list[np.ndarray] = []

    def __getitem__(self, step: int) -> list[int]:
        epoch, place = divmod(step, self.batches_per_epoch)
        if epoch != self.epoch:
            self.epoch, self.batches = epoch, self._plan(epoch)
        return self.batches[place].tolist()

    def _plan(self, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.seed, epoch])
        # Even batches: a last one of a single example would get a whole step's weight.
        shuffled = np.array_split(random.permutation(len(self.lengths)), self.batches_per_epoch)
        batches = []
        for first in range(0, len(shuffled), BATCHES_SORTED_TOGETHER):
            members = shuffled[first : first + BATCHES_SORTED_TOGETHER]
            pool = np.concatenate(members)
            by_length = pool[np.argsort(self.lengths[pool], kind="stable")]
            batches += np.array_split(by_length, len(members))
        return [batches[index] for index in random.permutation(len(batches))]

"""What the loop needs from a stage."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from torch import Tensor, nn

from phonoprime.config.schema import DecodingSettings
from phonoprime.models.batching import map_in_batches
from phonoprime.scoring import error_rate
from phonoprime.text.languages import Language
from phonoprime.text.normalize import normalize
from phonoprime.training import ranks
from phonoprime.training.memory import position_bytes

# Fixed, so that changing how a finished model decodes retrains nothing.
DEV_DECODING = DecodingSettings(beam=1, guards=False)
# Above this a model recognises nothing yet, and only the loss tells checkpoints apart.
MEANINGLESS_ERROR = 90.0


class Example(Protocol):
    @property
    def target(self) -> list[int]: ...

    @property
    def positions(self) -> int:
        """Its length in frames or tokens, which its memory follows."""


@dataclass(frozen=True)
class DevScore:
    loss: float
    error: float | None  # percent; None where the task has no transcript to score

    @property
    def rank(self) -> tuple[float, float]:
        return min(self.error or 0.0, MEANINGLESS_ERROR), self.loss


class Task[ExampleT: Example](ABC):
    model: nn.Module
    lengths: np.ndarray  # of the training examples, in any unit

    def start_step(self, random: np.random.Generator) -> None:  # noqa: B027 (optional)
        """Make any random choice that holds for a whole step."""

    def examples(
        self, indices: list[int], random: np.random.Generator, share: slice = slice(None)
    ) -> list[ExampleT]:
        """A share of a step's examples. Each is the same whichever share it falls in."""
        turns = list(enumerate(indices, int(random.integers(2**62))))[share]
        return [self.example(index, turn, np.random.default_rng(turn)) for turn, index in turns]

    def position_bytes(self) -> float:
        return position_bytes(self.model)

    @abstractmethod
    def example(self, index: int, turn: int, random: np.random.Generator) -> ExampleT:
        """A training example, augmented. Neighbours in a batch have consecutive turns."""

    @abstractmethod
    def loss(self, examples: list[ExampleT]) -> Tensor:
        """Summed over the examples' targets."""

    @abstractmethod
    def dev_examples(self) -> list[ExampleT]: ...

    @abstractmethod
    def dev_error(self, examples: list[ExampleT], budget: int) -> float | None: ...


def in_batches[ExampleT: Example](
    work: Callable[[list[ExampleT]], list[str]], examples: Sequence[ExampleT], budget: int
) -> list[str]:
    def work_on_share(own: list[ExampleT]) -> list[str]:
        return map_in_batches(work, own, [example.positions for example in own], budget)

    return ranks.share_out(work_on_share, examples)


def text_error(references: Sequence[str], hypotheses: Sequence[str], language: Language) -> float:
    return error_rate(
        references, [normalize(text, language) for text in hypotheses], language.metric
    )

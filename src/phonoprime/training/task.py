"""What the loop needs from a stage."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
from torch import Tensor, nn

from phonoprime.config.schema import DecodingSettings
from phonoprime.models.batching import map_in_batches
from phonoprime.scoring import error_rate
from phonoprime.text.languages import Language
from phonoprime.text.normalize import normalize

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


ExampleT = TypeVar("ExampleT", bound=Example)


@dataclass(frozen=True)
class DevScore:
    loss: float
    error: float | None  # percent; None where the task has no transcript to score

    @property
    def rank(self) -> tuple[float, float]:
        return min(self.error or 0.0, MEANINGLESS_ERROR), self.loss


class Task(ABC, Generic[ExampleT]):
    model: nn.Module
    lengths: np.ndarray  # of the training examples, in any unit

    @abstractmethod
    def examples(self, indices: list[int], random: np.random.Generator) -> list[ExampleT]:
        """A step's examples, augmented."""

    @abstractmethod
    def loss(self, examples: list[ExampleT]) -> Tensor:
        """Summed over the examples' targets."""

    @abstractmethod
    def dev_examples(self) -> list[ExampleT]: ...

    @abstractmethod
    def dev_error(self, examples: list[ExampleT], budget: int) -> float | None: ...


def in_batches(
    work: Callable[[list[ExampleT]], list[str]], examples: Sequence[ExampleT], budget: int
) -> list[str]:
    return map_in_batches(work, examples, [example.positions for example in examples], budget)


def text_error(references: Sequence[str], hypotheses: Sequence[str], language: Language) -> float:
    return error_rate(
        references, [normalize(text, language) for text in hypotheses], language.metric
    )

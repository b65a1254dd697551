"""What the encoder needs from a pretrained speech model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from phonoprime.models.frames import Frames
from phonoprime.models.hub import Pretrained


class Backbone(nn.Module, ABC):
    """A frozen front, run once per clip and cached, then trainable layers run on batches."""

    layer_count_key: ClassVar[str]
    layerdrop_key: ClassVar[str]

    def __init__(self, network: Any, frozen_layers: int) -> None:
        super().__init__()
        self.network = network
        self.frozen_layers = frozen_layers
        self.width: int = network.config.hidden_size
        self.dropped_layers: set[int] = set()

    def draw_layerdrop(self, random: np.random.Generator) -> None:
        """Once a step, so that every micro-batch and every process skips the same layers."""
        config = self.network.config
        draws = random.random(getattr(config, self.layer_count_key))
        self.dropped_layers = set(np.flatnonzero(draws < getattr(config, self.layerdrop_key)))

    def trained_layers(self, layers: nn.ModuleList) -> list[nn.Module]:
        dropped = self.dropped_layers if self.training else set()
        return [layers[i] for i in range(self.frozen_layers, len(layers)) if i not in dropped]

    @staticmethod
    @abstractmethod
    def pretrained_network(source: Pretrained, config: Any) -> nn.Module: ...

    @staticmethod
    @abstractmethod
    def random_network(config: Any) -> nn.Module: ...

    @abstractmethod
    def frozen_modules(self) -> list[nn.Module]: ...

    @abstractmethod
    def frame_count(self, samples: int) -> int: ...

    @abstractmethod
    def front(self, samples: Tensor) -> Tensor:
        """One clip's frozen features: frames, width. Alone, so that no padding can reach them."""

    @abstractmethod
    def forward(self, features: Frames) -> Frames: ...


def run_layers(layers: Iterable[nn.Module], states: Tensor, valid: Tensor | None = None) -> Tensor:
    mask = None if valid is None else valid[:, None, None, :]
    for layer in layers:
        output = layer(states, attention_mask=mask)
        states = output[0] if isinstance(output, tuple) else output
    return states

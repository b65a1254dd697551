"""What the encoder needs from a pretrained speech model."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from phonoprime.models.frames import Frames
from phonoprime.models.hub import Pretrained


class Backbone(nn.Module, ABC):
    """A frozen front, run once per clip and cached, then trainable layers run on batches."""

    layer_count_key: ClassVar[str]

    def __init__(self, network: Any, frozen_layers: int) -> None:
        super().__init__()
        self.network = network
        self.frozen_layers = frozen_layers
        self.width: int = network.config.hidden_size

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


def run_layers(layers: nn.ModuleList, states: Tensor, valid: Tensor | None, drop: float) -> Tensor:
    """Run transformer layers, skipping each with probability `drop`."""
    mask = None if valid is None else valid[:, None, None, :]
    for layer in layers:
        if not drop or torch.rand(()) >= drop:
            output = layer(states, attention_mask=mask)
            states = output[0] if isinstance(output, tuple) else output
    return states

"""What training needs of a device's memory, computed from the model's shapes."""

from functools import partial
from typing import Any

from torch import nn
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer

from phonoprime.models.hardware import device_of, memory_bytes

WEIGHT_BYTES, TRAINED_BYTES = 4, 16  # a trained weight adds a gradient and Adam's two moments
# For each input and output of a linear layer: itself in fp32, and its share of what lies between.
ACTIVATION_BYTES = 6
USABLE_SHARE = 0.8
# Larger passes are no faster; smaller ones are left for an out-of-memory error to find.
MIN_POSITIONS, MAX_POSITIONS = 512, {"cpu": 8192, "cuda": 32_768}


def state_bytes(model: nn.Module, shards: int) -> float:
    return sum(
        weight.numel() * (TRAINED_BYTES / shards if weight.requires_grad else WEIGHT_BYTES)
        for weight in model.parameters()
    )


def position_bytes(model: nn.Module) -> int:
    """What one frame or token keeps for the backward pass, logits included."""
    layers = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
    return ACTIVATION_BYTES * sum(layer.in_features + layer.out_features for layer in layers)


def positions_that_fit(model: nn.Module, shards: int, each: float) -> int:
    """From total memory and not free memory, so that a resumed run splits its steps alike."""
    device = device_of(model)
    room = USABLE_SHARE * memory_bytes(device) - state_bytes(model, shards)
    return min(max(MIN_POSITIONS, int(room / max(each, 1))), MAX_POSITIONS[device.type])


def recompute_activations(model: nn.Module) -> None:
    """Keep only each transformer layer's input, and run the layer again in the backward pass."""
    for layer in transformer_layers(model):
        layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)


def transformer_layers(model: nn.Module) -> list[Any]:
    return [layer for layer in model.modules() if isinstance(layer, GradientCheckpointingLayer)]

"""Faster ways to run the same layers on a CPU, and a report of those in use on a GPU."""

import platform
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.utils import import_utils

ENCODER_ATTENTION = "phonoprime"
DROPOUT_LEVELS = 2**16
MIN_PACKED_WEIGHTS = 50_000  # below this, the call costs more than packing saves


def dropout(values: Tensor, share: float) -> Tensor:
    """On a CPU, from 16 random bits an element: torch's generator would take a fifth of a step."""
    dropped = round(share * DROPOUT_LEVELS)
    if not values.is_cpu or not 0 < dropped < DROPOUT_LEVELS:
        return F.dropout(values, share)
    # Seeded from torch, whose state activation checkpointing replays.
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-values.numel() // 4))
    draws = torch.from_numpy(bits.view(np.int16)[: values.numel()]).view(values.shape)
    kept = torch.ge(draws, dropped - DROPOUT_LEVELS // 2, out=values.new_empty(values.shape))
    return (values * kept).mul_(DROPOUT_LEVELS / (DROPOUT_LEVELS - dropped))


def _dropout_forward(layer: nn.Dropout, values: Tensor) -> Tensor:
    return dropout(values, layer.p) if layer.training and layer.p else values


def _encoder_attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """The CPU's fused attention has no dropout, and its fallback has the slow one."""
    if not (query.is_cpu and options.get("dropout")):
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    scores = (query * options["scaling"]) @ key.mT
    if mask is not None:
        scores += torch.where(mask, 0.0, -torch.inf)
    return (dropout(scores.softmax(dim=-1), options["dropout"]) @ value).transpose(1, 2), None


transformers.AttentionInterface.register(ENCODER_ATTENTION, _encoder_attention)


def _channels_last_forward(layer: nn.Conv1d, frames: Tensor) -> Tensor:
    """As a channels-last image, a long grouped convolution trains twice as fast."""
    image = frames[:, :, None].contiguous(memory_format=torch.channels_last)
    padding = (0, int(layer.padding[0]))
    weight = layer.weight[:, :, None]
    return F.conv2d(image, weight, layer.bias, padding=padding, groups=layer.groups)[:, :, 0]


def speed_up_encoder(network: Any) -> None:
    network.config._attn_implementation = ENCODER_ATTENTION
    for layer in network.modules():
        if isinstance(layer, nn.Dropout):
            layer.forward = partial(_dropout_forward, layer)  # type: ignore[method-assign]
        elif isinstance(layer, nn.Conv1d) and layer.groups > 1:
            layer.forward = partial(_channels_last_forward, layer)  # type: ignore[method-assign]


class PackedLinear:
    """A linear layer's forward pass, from a copy of its weight in the kernel's own layout.

    A plain call lays the weight out anew each time, which for a few rows is half of its cost.
    """

    def __init__(self, layer: nn.Linear) -> None:
        self.layer = layer
        self.copies: dict[torch.dtype, tuple[Tensor, Tensor | None]] = {}

    def __call__(self, rows: Tensor) -> Tensor:
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        if torch.is_grad_enabled() or not rows.is_cpu or not rows.numel() or dtype not in _PACKABLE:
            return F.linear(rows, self.layer.weight, self.layer.bias)
        if dtype not in self.copies:
            weight = torch.ops.mkldnn._reorder_linear_weight(self.layer.weight.to(dtype), None)
            self.copies[dtype] = weight, None if self.layer.bias is None else self.layer.bias.to(dtype)
        return _packed_linear(rows.to(dtype), *self.copies[dtype], "none", [], "")


_PACKABLE = set()
if torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64"):
    _packed_linear = torch.ops.mkldnn._linear_pointwise.default
    _PACKABLE = {torch.float32}
    if torch.ops.mkldnn._is_mkldnn_bf16_supported():
        _PACKABLE.add(torch.bfloat16)


def pack_linear_layers(modules: Iterable[nn.Module]) -> None:
    """For weights that will not change after their first use without gradients."""
    for layer in (layer for module in modules for layer in module.modules()):
        if type(layer) is nn.Linear and layer.weight.numel() >= MIN_PACKED_WEIGHTS:
            layer.forward = PackedLinear(layer)  # type: ignore[method-assign, assignment]


def gpu_kernels(llm_config: Any | None) -> str:
    """Name the kernels that transformers will pick, and how to get any that are missing."""
    line = "Kernels: PyTorch's fused attention (SDPA) and fused AdamW"
    layers = getattr(llm_config and llm_config.get_text_config(), "layer_types", None) or ()
    if "linear_attention" not in layers:
        return f"{line}."
    installed = {
        "flash-linear-attention": import_utils.is_flash_linear_attention_available(),
        "causal-conv1d": import_utils.is_causal_conv1d_available(),
    }
    if missing := " ".join(name for name, found in installed.items() if not found):
        return f"{line}; linear attention in plain PyTorch. For speed: pip install {missing}"
    return f"{line}; linear attention from {' and '.join(installed)}."

"""Faster ways to train the same networks on a CPU, and a report of those in use on a GPU."""

from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.integrations.sdpa_attention import repeat_kv, sdpa_attention_forward
from transformers.masking_utils import sdpa_mask
from transformers.utils import import_utils

from phonoprime.models.hardware import device_of

ATTENTION = "phonoprime"
DROPOUT_LEVELS = 2**16
NARROW_WIDTH = 384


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


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    **options: Any,
) -> tuple[Tensor, None]:
    """On a CPU, two plain products train several times faster than the fused kernel."""
    mask = attention_mask
    if not (query.is_cpu and module.training) or (mask is not None and mask.dtype != torch.bool):
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    key, value = (repeat_kv(part, query.shape[1] // key.shape[1]) for part in (key, value))
    scores = (query * (options.get("scaling") or query.shape[-1] ** -0.5)) @ key.mT
    if mask is None and getattr(module, "is_causal", True):
        mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    if mask is not None:
        scores += torch.where(mask, 0.0, -torch.inf).to(scores.dtype)
    weights = scores.softmax(dim=-1)
    if share := options.get("dropout"):
        weights = dropout(weights, share)
    return (weights @ value).transpose(1, 2).contiguous(), None


transformers.AttentionInterface.register(ATTENTION, _attention)
transformers.AttentionMaskInterface.register(ATTENTION, sdpa_mask)


def speed_up_llm(network: Any) -> None:
    if network.config._attn_implementation == "sdpa" and network._supports_attention_backend:
        network.config._attn_implementation = ATTENTION


def _channels_last_forward(layer: nn.Conv1d, frames: Tensor) -> Tensor:
    """As a channels-last image, a long grouped convolution trains twice as fast."""
    image = frames[:, :, None].contiguous(memory_format=torch.channels_last)
    padding = (0, int(layer.padding[0]))
    weight = layer.weight[:, :, None]
    return F.conv2d(image, weight, layer.bias, padding=padding, groups=layer.groups)[:, :, 0]


def speed_up_encoder(network: Any) -> None:
    network.config._attn_implementation = ATTENTION
    for layer in network.modules():
        if isinstance(layer, nn.Dropout):
            layer.forward = partial(_dropout_forward, layer)  # type: ignore[method-assign]
        elif isinstance(layer, nn.Conv1d) and layer.groups > 1:
            layer.forward = partial(_channels_last_forward, layer)  # type: ignore[method-assign]


def wants_few_shapes(network: nn.Module, width: int) -> bool:
    """A CPU compiles kernels for each new shape, which costs a narrow network more than padding."""
    return network.training and width <= NARROW_WIDTH and device_of(network).type == "cpu"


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

"""Inference on a CPU from copies of the weights, laid out once as the matrix kernel wants them.

A plain linear layer lays its weight out anew at each call, which for a few rows is half its cost.
"""

import platform
from collections.abc import Iterable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.integrations.sdpa_attention import sdpa_attention_forward

MIN_PACKED_WEIGHTS = 50_000  # below this, the call costs more than packing saves


@cache
def _can_pack(dtype: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available() or platform.machine() not in ("x86_64", "AMD64"):
        return False
    return dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()


def _packed_dtype(rows: Tensor) -> torch.dtype | None:
    """None where the plain computation has to serve."""
    dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
    usable = rows.is_cpu and rows.numel() and not torch.is_grad_enabled() and _can_pack(dtype)
    return dtype if usable else None


class Packed:
    """Linear layers that read the same input, as one matrix."""

    def __init__(self, *layers: nn.Linear) -> None:
        self.layers = layers
        self.copies: dict[torch.dtype, tuple[Tensor, Tensor | None]] = {}

    def __call__(self, rows: Tensor, dtype: torch.dtype) -> Tensor:
        if dtype not in self.copies:
            weight = torch.cat([layer.weight for layer in self.layers]).to(dtype)
            biases = [layer.bias.to(dtype) for layer in self.layers if layer.bias is not None]
            packed = torch.ops.mkldnn._reorder_linear_weight(weight, None)
            self.copies[dtype] = packed, torch.cat(biases) if biases else None
        rows = rows if rows.dtype == dtype else rows.to(dtype)
        return torch.ops.mkldnn._linear_pointwise.default(rows, *self.copies[dtype], "none", [], "")


class PackedLinear:
    def __init__(self, layer: nn.Linear) -> None:
        self.plain, self.packed = layer.forward, Packed(layer)

    def __call__(self, rows: Tensor) -> Tensor:
        dtype = _packed_dtype(rows)
        return self.packed(rows, dtype) if dtype else self.plain(rows)


class PackedLlamaLayer:
    """Four products in place of seven. Small LMs spend half of a step between the products."""

    def __init__(self, layer: Any) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self.plain, self.attention, self.activation = layer.forward, attention, mlp.act_fn.forward
        self.qkv = Packed(attention.q_proj, attention.k_proj, attention.v_proj)
        self.out, self.down = Packed(attention.o_proj), Packed(mlp.down_proj)
        self.gate_and_up = Packed(mlp.gate_proj, mlp.up_proj)
        self.norms = [
            (norm.weight.shape, norm.weight, norm.variance_epsilon)
            for norm in (layer.input_layernorm, layer.post_attention_layernorm)
        ]
        config, self.half = attention.config, attention.head_dim // 2
        self.heads = config.num_attention_heads, config.num_key_value_heads
        self.signs = torch.tensor([-1.0, 1.0]).repeat_interleave(self.half)

    def __call__(self, states: Tensor, **options: Any) -> Tensor:
        if not (dtype := _packed_dtype(states)):
            return self.plain(states, **options)
        qkv = self.qkv(F.rms_norm(states, *self.norms[0]), dtype)
        states = states + self.out(self._attend(qkv, options), dtype)
        gate, up = self.gate_and_up(F.rms_norm(states, *self.norms[1]), dtype).chunk(2, dim=-1)
        return states.add_(self.down(self.activation(gate).mul_(up), dtype))

    def _attend(self, qkv: Tensor, options: dict[str, Any]) -> Tensor:
        heads = qkv.unflatten(-1, (-1, 2 * self.half)).transpose(1, 2)
        turning, value = heads.split_with_sizes([sum(self.heads), self.heads[1]], dim=1)
        cos, sin = options["position_embeddings"]
        swapped = turning.roll(self.half, dims=-1)
        turning.mul_(cos.unsqueeze(1)).addcmul_(swapped, (sin * self.signs).unsqueeze(1))
        query, key = turning.split_with_sizes(self.heads, dim=1)
        attention = self.attention
        # Versions of transformers differ in what they call the cache.
        if (cache := options.get("cache", options.get("past_key_values"))) is not None:
            key, value = cache.update(key, value, attention.layer_idx)
        mask, scaling = options["attention_mask"], attention.scaling
        if query.shape[2] == 1:
            # Heads that share keys pass as positions of one head: in bf16, several times faster.
            grouped = query.reshape(len(query), self.heads[1], -1, 2 * self.half)
            mixed = F.scaled_dot_product_attention(grouped, key, value, mask, scale=scaling)
            return mixed.reshape(len(query), 1, -1)
        return sdpa_attention_forward(attention, query, key, value, mask, 0, scaling)[0].flatten(2)


def pack_for_inference(modules: Iterable[nn.Module]) -> None:
    """For weights that will not change after their first use without gradients."""
    layers: list[Any] = [layer for module in modules for layer in module.modules()]
    for layer in layers:
        if type(layer) is nn.Linear and layer.weight.numel() >= MIN_PACKED_WEIGHTS:
            layer.forward = PackedLinear(layer)  # type: ignore[method-assign, assignment]
        elif type(layer).__name__ == "LlamaDecoderLayer":
            layer.forward = PackedLlamaLayer(layer)

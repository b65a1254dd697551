"""Each fast path against the plain computation."""

import copy
import random

import numpy as np
import pytest
import tiny
import torch
import transformers

from phonoprime.decoding.beam import beam_search
from phonoprime.decoding.cache import place_rows
from phonoprime.decoding.stepper import Stepper
from phonoprime.models import kernels, packing
from phonoprime.models.encoders.backbone import run_layers
from phonoprime.models.llm import LanguageModel
from phonoprime.models.loss import summed_cross_entropy
from phonoprime.pipeline.systems import SYSTEMS


@pytest.mark.parametrize("share", [0.05, 0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    values = torch.ones(333, 1001, requires_grad=True)
    dropped = kernels.dropout(values, share)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - share)], rel=1e-4)
    assert (dropped == 0).float().mean().item() == pytest.approx(share, abs=0.003)
    assert (
        torch.corrcoef(torch.stack([dropped[:, 1:], dropped[:, :-1]]).flatten(1))[0, 1].abs() < 0.01
    )
    assert torch.autograd.grad(dropped.sum(), values)[0].equal(dropped)
    assert not kernels.dropout(values, share).equal(dropped)
    torch.manual_seed(0)
    assert kernels.dropout(values, share).equal(dropped)


def test_a_sped_up_encoder_has_the_plain_ones_output_and_gradient():
    torch.manual_seed(0)
    # Too little dropout to drop anything, but enough to take its path through attention.
    plain = tiny.wav2vec2(
        hidden_dropout=0.0, activation_dropout=0.0, attention_dropout=1e-12
    ).wav2vec2
    fast = copy.deepcopy(plain)
    kernels.speed_up_encoder(fast)
    states, valid = torch.randn(2, 40, 32), torch.arange(40) < torch.tensor([[40], [23]])

    def run(network):
        encoder = network.train().encoder
        output = run_layers(encoder.layers, states + encoder.pos_conv_embed(states), valid)[valid]
        weights = [*encoder.layers.parameters(), *encoder.pos_conv_embed.parameters()]
        return output, *torch.autograd.grad(output.square().sum(), weights)

    torch.testing.assert_close(run(fast), run(plain), atol=1e-4, rtol=1e-4)


def test_a_sped_up_llm_has_the_plain_ones_logits_and_gradient():
    torch.manual_seed(0)
    config = transformers.LlamaConfig(**tiny.LLM_SHAPE)
    plain = transformers.AutoModelForCausalLM.from_config(config).train()
    fast, tokens = copy.deepcopy(plain), torch.randint(200, (2, 30))
    kernels.speed_up_llm(fast)
    assert fast.config._attn_implementation != plain.config._attn_implementation

    def run(network):
        logits = network(tokens, use_cache=False).logits
        return logits, *torch.autograd.grad(logits.square().mean(), list(network.parameters()))

    torch.testing.assert_close(run(fast), run(plain), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("system", ["pf+joint", "bridge"])
def test_padding_to_few_shapes_keeps_the_loss_and_gradient(paired, monkeypatch, system):
    with paired.having({"compute.device": "cpu"}).stages() as stages:
        task = stages.task(SYSTEMS[system].stages[0])
    task.model.train()
    task.model.encoder.backbone.eval()  # its dropout draws for the padding too
    examples = task.examples([0, 1, 2], np.random.default_rng(0))
    weights = [weight for weight in task.model.parameters() if weight.requires_grad]

    def run():
        torch.manual_seed(0)
        loss = task.loss(examples)
        frames = task.model.encoder([example.features for example in examples]).values.shape[1]
        return frames, loss, torch.autograd.grad(loss, weights, materialize_grads=True)

    padded = run()
    monkeypatch.setattr(kernels, "NARROW_WIDTH", 0)
    plain = run()
    assert padded[0] > plain[0]
    torch.testing.assert_close(padded[1:], plain[1:], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_chunked_loss_has_the_plain_value_and_gradient(dtype):
    torch.manual_seed(0)
    logits = (3 * torch.randn(70, 20_000)).to(dtype).requires_grad_()
    labels = torch.randint(20_000, (70,))
    plain = torch.nn.functional.cross_entropy(logits.float(), labels, reduction="sum")
    results = [
        (loss, *torch.autograd.grad(0.3 * loss, logits))
        for loss in (summed_cross_entropy(logits, labels), plain)
    ]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize(
    "config",
    [transformers.LlamaConfig(**tiny.LLM_SHAPE), transformers.Qwen3_5TextConfig(**tiny.QWEN_SHAPE)],
    ids=["llama", "qwen"],
)
@torch.no_grad()
def test_packed_layers_give_the_plain_logits_and_the_plain_search(config, monkeypatch):
    monkeypatch.setattr(packing, "MIN_PACKED_WEIGHTS", 0)
    torch.manual_seed(0)
    plain = transformers.AutoModelForCausalLM.from_config(config).eval()
    packed = copy.deepcopy(plain)
    packing.pack_for_inference([packed])
    assert isinstance(packed.lm_head.forward, packing.PackedLinear)
    prompts = [[1, 2, 3], list(range(50)), [9]]
    steppers = (Stepper(LanguageModel(n, None), prompts, None) for n in (packed, plain))
    fast, slow = (beam_search(stepper, [40, 5, 70], end=-1, width=3) for stepper in steppers)
    assert [found[0].tokens for found in fast] == [found[0].tokens for found in slow]
    for shape in (3, 1), (2, 70):
        tokens = torch.randint(200, shape)
        torch.testing.assert_close(
            packed(tokens).logits, plain(tokens).logits, atol=1e-4, rtol=1e-4
        )


def test_each_row_gets_its_own_slot_and_a_parents_slot_stays_with_a_child():
    chooser = random.Random(0)
    for _ in range(300):
        parents = chooser.choices(range(chooser.randint(1, 9)), k=chooser.randint(1, 9))
        slots = place_rows(parents)
        assert sorted(slots) == list(range(len(parents)))
        stayed = {slot for slot, parent in zip(slots, parents, strict=True) if slot == parent}
        assert stayed == {parent for parent in parents if parent < len(parents)}


@pytest.mark.skipif(torch.cuda.is_available(), reason="the kernels may be installed")
def test_missing_linear_attention_kernels_are_named_with_their_install_command():
    qwen = transformers.Qwen3_5Config(text_config=tiny.QWEN_SHAPE)
    assert "pip install flash-linear-attention causal-conv1d" in kernels.gpu_kernels(qwen)
    assert "pip" not in kernels.gpu_kernels(transformers.LlamaConfig()) + kernels.gpu_kernels(None)

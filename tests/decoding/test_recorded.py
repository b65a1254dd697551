"""On a GPU these replay CUDA graphs. On a CPU they run the same fixed-shape step."""

import copy

import pytest
import tiny
import torch
import transformers

from phonoprime.decoding import recorded
from phonoprime.decoding.beam import beam_search
from phonoprime.decoding.stepper import Stepper
from phonoprime.models.hardware import autocast, pick_device
from phonoprime.models.llm import LanguageModel
from phonoprime.recognition.inference import prepare_for_inference

DEVICE = pick_device()
CONFIGS = {
    "llama": transformers.LlamaConfig(**tiny.LLM_SHAPE),
    "qwen": transformers.Qwen3_5TextConfig(**tiny.QWEN_SHAPE),
}


def random_llm(config):
    torch.manual_seed(0)
    network = transformers.AutoModelForCausalLM.from_config(config)
    return LanguageModel(network, None).to(DEVICE).eval()


@pytest.mark.parametrize("name", CONFIGS)
@torch.inference_mode()
def test_recordings_find_what_plain_steps_find_as_rows_and_lengths_change(name, monkeypatch):
    monkeypatch.setattr(recorded, "MAX_ROWS", 8)
    monkeypatch.setattr(recorded, "MIN_POSITIONS", 8)
    llm = random_llm(CONFIGS[name])
    recorded.record_steps(llm)
    searches = [
        ([[1, 2, 3], list(range(12)), [9], [7, 7]], [30, 4, 12, 7]),
        ([[5]], [9]),
        ([list(range(60)), [4, 2]], [3, 10]),
    ]
    for prompts, bounds in searches:
        stepper = recorded.fastest_stepper(llm, prompts, None)
        found = beam_search(stepper, bounds, end=-1, width=3)
        expected = beam_search(Stepper(llm, prompts, None), bounds, end=-1, width=3)
        assert stepper.step.rows == 4 and bool(stepper.step.graph) == (DEVICE.type == "cuda")
        for ours, plain in zip(found, expected, strict=True):
            assert [h.tokens for h in ours] == [h.tokens for h in plain]
            assert [h.log_prob for h in ours] == pytest.approx([h.log_prob for h in plain], 1e-4)


@pytest.mark.parametrize("name", CONFIGS)
@torch.inference_mode()
def test_a_model_prepared_for_bf16_keeps_its_probabilities_from_call_to_call(name):
    plain = random_llm(CONFIGS[name])
    prepared = copy.deepcopy(plain)
    prepare_for_inference(prepared, wants_bf16=True)
    recorded.record_steps(prepared)
    for prompts in [[1, 2, 3], [9]], [[8, 8], list(range(20))]:
        with autocast(DEVICE):
            steppers = [recorded.fastest_stepper(llm, prompts, None) for llm in (prepared, plain)]
            for parents, tokens in ([0, 0, 1], [5, 6, 7]), ([2, 0], [8, 9]):
                for stepper in steppers:
                    stepper.advance(parents, tokens)
                torch.testing.assert_close(*(s.log_probs for s in steppers), atol=0.05, rtol=0.02)


def test_a_model_whose_step_depends_on_the_length_is_not_recorded():
    rope = {"rope_type": "dynamic", "rope_theta": 1e4, "factor": 2.0}
    llm = random_llm(transformers.LlamaConfig(**tiny.LLM_SHAPE, rope_parameters=rope))
    recorded.record_steps(llm)
    assert type(recorded.fastest_stepper(llm, [[1]], None)) is Stepper

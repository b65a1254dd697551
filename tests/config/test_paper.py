"""The `paper` preset and the recipes, against the paper's section IV."""

import pytest
import torch
import transformers
from locations import ROOT

from benchmarks.paper_size import QWEN_3_5_2B, XLS_R_300M
from phonoprime.config.load import load_config
from phonoprime.models.ctc import CtcHead
from phonoprime.models.encoders import Encoder
from phonoprime.models.llm import random_llm
from phonoprime.models.speech_model import SpeechLlm


def load(file=None, **overrides):
    return load_config({"data.speech": "speech"} | overrides, file, str)


@pytest.fixture
def paper():
    return load(preset="paper", **{"data.language": "zh"})


def test_the_settings_are_the_papers(paper):
    assert (paper.encoder.name, paper.llm.name) == (
        "facebook/wav2vec2-xls-r-300m",
        "Qwen/Qwen3.5-2B",
    )
    stages = [paper.ctc, paper.p2g, paper.warmup, paper.finetune]
    assert [(stage.rate, stage.batch, stage.warmup) for stage in stages] == [
        (3e-4, 48, 1000),
        (5e-5, 64, 500),
        (2e-4, 24, 1000),
        (2e-5, 24, 500),
    ]
    assert (paper.decoding.beam, paper.decoding.no_repeat_ngram) == (3, 3)


def test_nothing_of_ours_is_switched_on(paper):
    from phonoprime.training.schedule import Schedule

    assert not (paper.llm.extend_vocabulary or paper.llm.lora_rank or paper.decoding.guards)
    assert not (paper.encoder.layers or paper.encoder.frozen_layers or paper.encoder.top_layers)
    assert not (paper.augment.stretch or paper.augment.channel_mask)
    for stage in paper.ctc, paper.p2g, paper.cascade, paper.warmup, paper.finetune:
        sized = Schedule.sized(stage, examples=7000)
        assert (sized.batch, sized.warmup, stage.token_mask) == (stage.batch, stage.warmup, 0)


def test_it_builds_at_full_size(paper):
    def parameters(module):
        return sum(weight.numel() for weight in module.parameters())

    with torch.device("meta"):
        encoder = Encoder(transformers.Wav2Vec2Config(**XLS_R_300M), paper.encoder)
        llm = random_llm(transformers.Qwen3_5TextConfig(**QWEN_3_5_2B), vocabulary=None)
        model = SpeechLlm(
            encoder, CtcHead(encoder.width, ["a"], "phonemes"), "projector", llm, None
        )
    assert (parameters(encoder), parameters(llm)) == (315_438_720, 1_881_825_088)
    assert [tuple(layer.weight.shape) for layer in model.connector.mlp[::2]] == [
        (2048, 4096),
        (2048, 2048),
    ]


def test_there_is_a_recipe_for_each_of_the_seven_settings():
    configs = {path.stem: load(path) for path in (ROOT / "recipes").glob("*.toml")}
    assert {config.preset for config in configs.values()} == {"paper"}
    assert {name: (c.data.language, c.data.hours, c.data.g2p) for name, c in configs.items()} == {
        "csj-10h": ("ja", 10, "openjtalk"),
        "csj-core": ("ja", None, "openjtalk"),
        "aishell-10h": ("zh", 10, "g2pw"),
        "aishell-50h": ("zh", 50, "g2pw"),
        "aishell-full": ("zh", None, "g2pw"),
        "tatar": ("tt", None, "phonetisaurus"),
        "urdu": ("ur", None, "epitran"),
    }

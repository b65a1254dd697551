import numpy as np
import pytest
import tiny
import torch
import transformers

from phonoprime.config.schema import EncoderSettings
from phonoprime.models.encoders import Encoder, backbone_config
from phonoprime.models.frames import Frames
from phonoprime.models.hub import find_pretrained


def encoder_of(folder, **settings):
    source, settings = find_pretrained(str(folder)), EncoderSettings(name="", **settings)
    return Encoder(backbone_config(settings, source), settings, source).eval()


@pytest.fixture(autouse=True)
def in_fp32(monkeypatch):
    monkeypatch.setattr("phonoprime.models.hardware.has_bf16", lambda device_type: False)


def noise(samples):
    return np.random.default_rng(samples).normal(0, 0.1, samples).astype(np.float32)


@pytest.mark.parametrize("frozen_layers", [0, 1, 2])
@pytest.mark.parametrize("name", ["xlsr", "group_norm"])
@torch.no_grad()
def test_wav2vec2_gives_what_transformers_gives(backbones, name, frozen_layers):
    encoder, audio = (
        encoder_of(backbones / name, frozen_layers=frozen_layers),
        tiny.speak("今天下雨"),
    )
    inputs = transformers.Wav2Vec2FeatureExtractor()(
        audio, sampling_rate=16000, return_tensors="pt"
    )
    expected = transformers.AutoModel.from_pretrained(backbones / name)(inputs.input_values)
    ours = encoder([encoder.features(audio)]).values
    torch.testing.assert_close(ours, expected.last_hidden_state, atol=0.02, rtol=0)


@pytest.mark.parametrize("frozen_layers", [0, 1, 2])
@torch.no_grad()
def test_whisper_gives_what_transformers_gives_on_thirty_seconds(backbones, frozen_layers):
    encoder, audio = encoder_of(backbones / "whisper", frozen_layers=frozen_layers), noise(480_000)
    inputs = transformers.WhisperFeatureExtractor()(audio, sampling_rate=16000, return_tensors="pt")
    expected = transformers.WhisperModel.from_pretrained(backbones / "whisper").encoder(**inputs)
    ours = encoder([encoder.features(audio)]).values
    torch.testing.assert_close(ours, expected.last_hidden_state, atol=0.02, rtol=0)


@pytest.mark.parametrize("top_layers", [0, 2])
@pytest.mark.parametrize("name", ["xlsr", "group_norm", "whisper"])
@torch.no_grad()
def test_neither_neighbours_nor_junk_in_the_padding_reach_a_clip(backbones, name, top_layers):
    encoder = encoder_of(backbones / name, top_layers=top_layers, top_width=16)
    sizes = [0, 399, 400, 3200, 16_123, 31 * 16_000]
    features = [encoder.features(noise(size)) for size in sizes]
    padded = Frames.pad([row.float() for row in features])
    junk = Frames(padded.values.masked_fill(~padded.valid()[..., None], 1e3), padded.lengths)
    together = encoder.backbone(junk)
    together = encoder.top(together) if top_layers else together
    assert together.lengths == [encoder.frame_count(size / 16_000) for size in sizes]
    for row, alone in zip(together.rows(), features, strict=True):
        torch.testing.assert_close(row, encoder([alone]).values[0], atol=1e-4, rtol=0)

"""The audio encoder: a pretrained backbone and, optionally, a small top."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from phonoprime.config.schema import EncoderSettings
from phonoprime.corpora.audio import SAMPLE_RATE
from phonoprime.models.encoders import top
from phonoprime.models.encoders.backbone import Backbone
from phonoprime.models.encoders.wav2vec2 import Wav2Vec2Backbone, tiny_config
from phonoprime.models.encoders.whisper import WhisperBackbone
from phonoprime.models.frames import Frames
from phonoprime.models.hardware import autocast, device_of
from phonoprime.models.hub import Pretrained
from phonoprime.models.kernels import speed_up_encoder, wants_few_shapes
from phonoprime.models.packing import pack_for_inference

BACKBONES: dict[str, type[Backbone]] = {
    "wav2vec2": Wav2Vec2Backbone,
    "hubert": Wav2Vec2Backbone,
    "whisper": WhisperBackbone,
}
MIN_SAMPLES = SAMPLE_RATE // 10  # the convolutions refuse less than one window
BACKBONE_FRAME_SECONDS = 0.02
FRAME_MULTIPLE = 16


class Encoder(nn.Module):
    def __init__(self, config: Any, settings: EncoderSettings, source: Pretrained | None = None):
        """Without a `source` the backbone's weights are random."""
        super().__init__()
        self.config, self.settings = config, settings
        kind = BACKBONES[config.model_type]
        config._attn_implementation = "sdpa"
        network = kind.pretrained_network(source, config) if source else kind.random_network(config)
        speed_up_encoder(network)
        self.backbone = kind(network, settings.frozen_layers)
        pack_for_inference(self.backbone.frozen_modules())
        for module in self.backbone.frozen_modules():
            module.requires_grad_(False)
        self.top: top.Top | None = None
        self.width, self.stride = self.backbone.width, 1
        if settings.top_layers:
            self.top = top.Top(self.width, settings.top_width, settings.top_layers)
            self.width, self.stride = settings.top_width, top.STACK
        self.frame_seconds = BACKBONE_FRAME_SECONDS * self.stride
        self.train()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.backbone.frozen_modules():
            module.eval()
        return self

    def frame_count(self, seconds: float) -> int:
        samples = max(round(seconds * SAMPLE_RATE), MIN_SAMPLES)
        return -(-self.backbone.frame_count(samples) // self.stride)

    @torch.no_grad()
    def features(self, audio: np.ndarray) -> Tensor:
        """What the frozen layers make of a clip, in the half precision that the cache keeps."""
        device = device_of(self)
        samples = torch.tensor(audio, dtype=torch.float32, device=device)
        with autocast(device):
            features = self.backbone.front(F.pad(samples, (0, max(0, MIN_SAMPLES - len(samples)))))
        limit = torch.finfo(torch.float16).max
        return features.float().clamp(-limit, limit).half().contiguous()

    def forward(self, features: Sequence[Tensor]) -> Frames:
        batch = Frames.pad(features, FRAME_MULTIPLE if wants_few_shapes(self, self.width) else 1)
        states = self.backbone(Frames(batch.values.to(device_of(self)).float(), batch.lengths))
        return self.top(states) if self.top else states


def backbone_config(settings: EncoderSettings, source: Pretrained | None) -> Any:
    """The backbone's configuration, cut to the layers that `settings` keeps."""
    config = source.config() if source else tiny_config()
    if source and config.model_type not in BACKBONES:
        raise source.unusable(f"it is a {config.model_type} model, not {' or '.join(BACKBONES)}")
    if settings.layers and settings.layers < layer_count(config):
        setattr(config, BACKBONES[config.model_type].layer_count_key, settings.layers)
    return config


def layer_count(config: Any) -> int:
    return getattr(config, BACKBONES[config.model_type].layer_count_key)

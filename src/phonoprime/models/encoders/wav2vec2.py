"""The wav2vec2 family: XLS-R, MMS, HuBERT and the original."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

from phonoprime.models.encoders.backbone import Backbone, run_layers
from phonoprime.models.frames import Frames
from phonoprime.models.hub import Pretrained

MASK_VECTOR = "masked_spec_embed"


class Wav2Vec2Backbone(Backbone):
    layer_count_key, layerdrop_key = "num_hidden_layers", "layerdrop"

    def __init__(self, network: Any, frozen_layers: int) -> None:
        super().__init__(network, frozen_layers)
        self.normalises_last: bool = network.config.do_stable_layer_norm
        if frozen_layers and hasattr(network, MASK_VECTOR):
            network.masked_spec_embed.requires_grad_(False)

    @staticmethod
    def pretrained_network(source: Pretrained, config: Any) -> nn.Module:
        network, missing = source.load(transformers.AutoModel, config=config)
        source.require_complete(missing - {MASK_VECTOR})
        if missing:  # fine-tuned checkpoints leave it out, and it would differ at each load
            nn.init.zeros_(network.masked_spec_embed)
        return network

    @staticmethod
    def random_network(config: Any) -> nn.Module:
        return transformers.AutoModel.from_config(config, dtype=torch.float32)

    def frozen_modules(self) -> list[nn.Module]:
        network, encoder = self.network, self.network.encoder
        if not self.frozen_layers:
            return [network.feature_extractor]
        stem = [network.feature_projection, encoder.pos_conv_embed, encoder.dropout]
        first_norm = [] if self.normalises_last else [encoder.layer_norm]
        layers = encoder.layers[: self.frozen_layers]
        return [network.feature_extractor, *stem, *first_norm, *layers]

    def frame_count(self, samples: int) -> int:
        config = self.network.config
        for kernel, stride in zip(config.conv_kernel, config.conv_stride, strict=True):
            samples = (samples - kernel) // stride + 1
        return samples

    def front(self, samples: Tensor) -> Tensor:
        samples = F.layer_norm(samples, samples.shape, eps=1e-7)
        features = self.network.feature_extractor(samples[None])[0].T
        if not self.frozen_layers:
            return features
        states = self._embed(Frames.pad([features]), masking=False)
        return run_layers(self.network.encoder.layers[: self.frozen_layers], states)[0]

    def forward(self, features: Frames) -> Frames:
        encoder = self.network.encoder
        if self.frozen_layers:
            states = features.zero_padded()
        else:
            states = self._embed(features, masking=self.training)
        states = run_layers(self.trained_layers(encoder.layers), states, features.valid())
        states = encoder.layer_norm(states) if self.normalises_last else states
        return Frames(states, features.lengths)

    def _embed(self, features: Frames, masking: bool) -> Tensor:
        encoder = self.network.encoder
        projected = self.network.feature_projection(features.values)
        states = projected[0] if isinstance(projected, tuple) else projected
        if masking and hasattr(self.network, MASK_VECTOR):
            # Augmentation zeroes whole frames; pretraining marked such frames with this vector.
            masked = ~features.values.any(dim=-1, keepdim=True)
            states = torch.where(masked, self.network.masked_spec_embed.to(states.dtype), states)
        states = Frames(states, features.lengths).zero_padded()
        states = states + encoder.pos_conv_embed(states)
        return encoder.dropout(states if self.normalises_last else encoder.layer_norm(states))


def tiny_config() -> Any:
    """XLS-R's architecture at a size that needs no download."""
    return transformers.Wav2Vec2Config(
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        conv_dim=(16,) * 7,
        conv_bias=True,
        num_conv_pos_embeddings=16,
        num_conv_pos_embedding_groups=4,
        feat_extract_norm="layer",
        do_stable_layer_norm=True,
    )

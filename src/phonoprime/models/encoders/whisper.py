"""Whisper's encoder, run at each clip's true length instead of on 30 padded seconds."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.audio_utils import mel_filter_bank

from phonoprime.corpora.audio import SAMPLE_RATE
from phonoprime.models.encoders.backbone import Backbone, run_layers
from phonoprime.models.frames import Frames
from phonoprime.models.hub import Pretrained

WINDOW, HOP = 400, 160


class WhisperBackbone(Backbone):
    layer_count_key, layerdrop_key = "encoder_layers", "encoder_layerdrop"

    def __init__(self, network: Any, frozen_layers: int) -> None:
        super().__init__(network, frozen_layers)
        bins, mels = WINDOW // 2 + 1, network.config.num_mel_bins
        filters = mel_filter_bank(bins, mels, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney")
        self.mel_filters = nn.Buffer(torch.tensor(filters.T).float(), persistent=False)
        self.all_frozen = frozen_layers >= len(network.layers)

    @staticmethod
    def pretrained_network(source: Pretrained, config: Any) -> nn.Module:
        config.decoder_layers = 0
        model, missing = source.load(transformers.WhisperModel, config=config)
        source.require_complete({name for name in missing if name.startswith("encoder.")})
        return model.encoder

    @staticmethod
    def random_network(config: Any) -> nn.Module:
        from transformers.models.whisper.modeling_whisper import WhisperEncoder

        return WhisperEncoder(config)

    def frozen_modules(self) -> list[nn.Module]:
        network = self.network
        stem = [network.conv1, network.conv2, network.embed_positions]
        last_norm = [network.layer_norm] if self.all_frozen else []
        return [*stem, *network.layers[: self.frozen_layers], *last_norm]

    def frame_count(self, samples: int) -> int:
        return (samples // HOP + 1) // 2

    def front(self, samples: Tensor) -> Tensor:
        network = self.network
        states = F.gelu(network.conv2(F.gelu(network.conv1(self._log_mel(samples))))).T
        positions = network.embed_positions.weight
        layers = network.layers[: self.frozen_layers]
        # Whisper has positions for 30 s, so a longer clip passes in equal pieces.
        pieces = states.tensor_split(-(-len(states) // len(positions)))
        placed = [(piece + positions[: len(piece)])[None] for piece in pieces]
        states = torch.cat([run_layers(layers, piece)[0] for piece in placed])
        # The last norm's gains suit the last layer only, and this may be an earlier one.
        return F.layer_norm(states, states.shape[-1:]) if self.all_frozen else states

    def forward(self, features: Frames) -> Frames:
        if self.all_frozen:
            return features
        layers = self.trained_layers(self.network.layers)
        states = run_layers(layers, features.zero_padded(), features.valid())
        return Frames(self.network.layer_norm(states), features.lengths)

    def _log_mel(self, samples: Tensor) -> Tensor:
        with torch.autocast(samples.device.type, enabled=False):
            window = torch.hann_window(WINDOW, device=samples.device)
            spectrum = torch.stft(samples, WINDOW, HOP, window=window, return_complex=True)
            log_mel = (self.mel_filters @ spectrum[:, :-1].abs().square()).clamp(min=1e-10).log10()
            return (log_mel.clamp(min=log_mel.max() - 8) + 4) / 4

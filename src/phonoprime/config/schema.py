"""Every setting of a run. The presets hold the values; docs/configuration.md explains them."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from phonoprime.config.data import DataSettings, Settings

COMPACT_LLM = "compact"
TINY_ENCODER = "tiny"
MAX_BEAM = 64

Share = Annotated[float, Field(ge=0, lt=1)]


class EncoderSettings(Settings):
    name: str
    layers: PositiveInt | None = None
    frozen_layers: NonNegativeInt = 0
    top_layers: NonNegativeInt = 0
    top_width: PositiveInt = 256


class LlmSettings(Settings):
    name: str
    extend_vocabulary: bool = True
    lora_rank: NonNegativeInt = 0
    width: Annotated[int, Field(gt=0, multiple_of=32)] = 256
    layers: PositiveInt = 4
    word_pieces: PositiveInt = 500

    @model_validator(mode="after")
    def _lora_needs_weights_to_adapt(self) -> Self:
        if self.lora_rank and self.name == COMPACT_LLM:
            raise ValueError("lora_rank needs a pretrained LLM; name one in llm.name")
        return self


class AugmentSettings(Settings):
    time_mask: Share = 0.0
    channel_mask: Share = 0.0
    stretch: Share = 0.0


class StageSettings(Settings):
    rate: PositiveFloat
    batch: PositiveInt
    warmup: NonNegativeInt
    epochs: PositiveFloat
    min_steps: NonNegativeInt = 1
    max_steps: NonNegativeInt | None = None
    evaluations: PositiveInt = 5
    weight_decay: NonNegativeFloat = 0.01
    token_mask: Share = 0.0


class DecodingSettings(Settings):
    beam: Annotated[int, Field(ge=1, le=MAX_BEAM)] = 3
    no_repeat_ngram: NonNegativeInt = 0
    ngram_weight: Annotated[float, Field(ge=0, le=2)] = 0.0
    ctc_weight: Annotated[float, Field(ge=0, le=10)] = 0.0
    guards: bool = True


class ComputeSettings(Settings):
    """How the work is carried out. None of it enters a stage's key."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    devices: PositiveInt = 1
    parallel: Literal["auto", "ddp", "fsdp"] = "auto"
    recompute_activations: bool = False
    micro_batch_positions: PositiveInt | None = None
    checkpoint_seconds: NonNegativeFloat = 120
    cache_gigabytes: NonNegativeFloat = 100
    store: Path | None = None


class Config(Settings):
    preset: str
    system: str = "bridge"
    seed: NonNegativeInt = 0
    dev_utterances: PositiveInt = 500
    stop_on_blanks: bool = True
    data: DataSettings
    encoder: EncoderSettings
    llm: LlmSettings
    augment: AugmentSettings = AugmentSettings()
    decoding: DecodingSettings = DecodingSettings()
    compute: ComputeSettings = ComputeSettings()
    ctc: StageSettings
    p2g: StageSettings
    cascade: StageSettings
    warmup: StageSettings
    finetune: StageSettings
    head: StageSettings
    noisy_p2g: StageSettings
    joint: StageSettings

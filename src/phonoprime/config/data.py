"""What a run learns from."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataSettings(Settings):
    speech: Path
    language: str
    text: tuple[Path, ...] = ()
    dev: Path | None = None
    test: tuple[Path, ...] = ()
    hours: PositiveFloat | None = None
    tier: str | None = None
    g2p: str = "auto"
    lexicon: Path | None = None
    max_seconds: PositiveFloat = 30.0
    max_sentences: PositiveInt | None = None

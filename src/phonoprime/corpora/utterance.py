"""The records that every corpus reader yields."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Utterance:
    """One transcript and the stretch of a recording that it belongs to."""

    id: str
    audio: Path
    text: str
    speaker: str = ""
    start: float = 0.0
    end: float | None = None
    phonemes: str | None = None
    seconds: float = 0.0
    origin: str = ""  # "file:line" of the transcript
    channel: int | None = None  # counted from 0; None mixes all channels
    split: str = ""  # as the corpus gives it; empty if it gives none
    audio_digest: str = ""  # of the file's bytes, the span and the channel, never of the path


@dataclass(frozen=True, slots=True)
class Problem:
    """A finding about the data. `dropped` means that it cost a transcribed utterance."""

    kind: str
    origin: str
    message: str
    dropped: bool = False

    def __str__(self) -> str:
        return f"{self.origin}: {self.message}"


Entry = Utterance | Problem

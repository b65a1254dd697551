"""A row of a table or a line of a manifest to an utterance, whatever its fields are called."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from phonoprime.corpora.files import SPLIT_WORDS, AudioFinder
from phonoprime.corpora.utterance import Entry, Problem, Utterance

# The accepted names of each field, in order of preference.
FIELDS = {
    "audio": (
        *("audio_filepath", "audio_path", "audio_file", "audio_filename", "file_name", "filename"),
        *("wav_filename", "wav_path", "file_path", "filepath", "path", "audio", "wav", "file"),
        *("recording", "clip"),
    ),
    "text": ("sentence", "text", "transcription", "transcript", "normalized_text", "wrd"),
    "speaker": ("client_id", "speaker_id", "speaker", "spk_id", "spk"),
    "id": ("utterance_id", "utt_id", "id"),
    "start": ("start", "start_time", "begin", "begin_time", "offset"),
    "end": ("end", "end_time", "stop"),
    "duration": ("duration",),
    "split": ("split", "subset", "set"),
}


def match_fields(names: Iterable[str]) -> dict[str, str]:
    """Map our field names to those among `names` that stand for them."""
    plain = {re.sub(r"[\s-]+", "_", name.strip().lower()): name for name in names}
    found = {field: [plain[n] for n in known if n in plain] for field, known in FIELDS.items()}
    return {field: matches[0] for field, matches in found.items() if matches}


def from_record(record: Mapping[str, Any], finder: AudioFinder, origin: str) -> Entry:
    """Build an utterance from a record that is keyed by our field names."""
    if isinstance(record.get("audio"), dict):  # Hugging Face's {"path": ..., "bytes": ...}
        record = {**record, "audio": record["audio"].get("path")}
    values = {field: str(value).strip() for field, value in record.items() if value is not None}
    if not values.get("audio"):
        return Problem("malformed entry", origin, "it names no audio file", dropped=True)
    try:
        start, end = _span(values)
    except ValueError:
        message = "its times must be seconds, as 12.5 or 0:00:12.5"
        return Problem("malformed entry", origin, message, dropped=True)
    audio = finder.find(values["audio"])
    return Utterance(
        id=values.get("id") or (span_id(audio, start) if start else audio.stem),
        audio=audio,
        text=values.get("text", ""),
        speaker=values.get("speaker", ""),
        start=start,
        end=end,
        origin=origin,
        split=SPLIT_WORDS.get(values.get("split", "").lower(), ""),
    )


def span_id(recording: Path, start: float) -> str:
    return f"{recording.stem}-{round(start * 1000):08d}"


def parse_seconds(text: str) -> float:
    """Read 12.5, 12,5 or 0:00:12.5; raise ValueError for anything else."""
    parts = reversed(text.replace(",", ".").split(":", 2))
    seconds = sum(float(part) * 60**power for power, part in enumerate(parts))
    if not 0 <= seconds < math.inf:
        raise ValueError(text)
    return seconds


def _span(values: Mapping[str, str]) -> tuple[float, float | None]:
    start = parse_seconds(values.get("start") or "0")
    if values.get("end"):
        return start, parse_seconds(values["end"])
    # A duration with no start only describes the file, and is often rounded.
    if values.get("start") and values.get("duration"):
        return start, start + parse_seconds(values["duration"])
    return start, None

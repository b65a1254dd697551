"""A small synthetic corpus in Common Voice's layout, spoken by Piper voices."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from phonoprime.demo.sentences import harbour_sentences
from phonoprime.extras import import_extra
from phonoprime.models.hub import download
from phonoprime.progress import progress
from phonoprime.storage import replacing, write_text

VOICE_REPOSITORY = "rhasspy/piper-voices"
VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "en/en_US/john/medium/en_US-john-medium.onnx",
)
SPLITS = {"train": 300, "dev": 30, "test": 50}
TEXT_SENTENCES = 12_000
TEXT_FILE = "text.txt"


def make_corpus(folder: Path) -> None:
    """Clips that exist are kept: the voices never say a sentence the same way twice."""
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    sentences = iter(harbour_sentences(sum(SPLITS.values()) + TEXT_SENTENCES, seed=0))
    unspoken = []
    for split, count in SPLITS.items():
        rows = ["client_id\tpath\tsentence"]
        for number, sentence in enumerate(islice(sentences, count)):
            voice, clip = number % len(VOICES), folder / "clips" / f"{split}-{number:03}.flac"
            rows.append(f"voice{voice}-{split}\t{clip.name}\t{sentence}")
            if not clip.exists():
                unspoken.append((voice, sentence, clip))
        write_text(folder / f"{split}.tsv", "\n".join(rows) + "\n")
    write_text(folder / TEXT_FILE, "\n".join(sentences) + "\n")
    voices = _load_voices() if unspoken else []
    with progress("synthesising speech", len(unspoken)) as advance:
        for voice, sentence, clip in unspoken:
            _speak(voices[voice], sentence, clip)
            advance(1)


def _load_voices() -> list[Any]:
    piper = import_extra("piper", "demo")
    folder = download(VOICE_REPOSITORY, [name + end for name in VOICES for end in ("", ".json")])
    return [piper.PiperVoice.load(folder / name) for name in VOICES]


def _speak(voice: Any, sentence: str, clip: Path) -> None:
    samples = np.concatenate([part.audio_float_array for part in voice.synthesize(f"{sentence}.")])
    with replacing(clip) as draft:
        soundfile.write(draft, samples, voice.config.sample_rate, format="FLAC")

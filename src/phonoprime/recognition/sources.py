"""Whatever a caller passes as audio, as one stream of 16 kHz samples."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr

from phonoprime.corpora.audio import MIN_SOURCE_RATE, SAMPLE_RATE, stream_audio
from phonoprime.errors import PhonoprimeError

Audio = str | os.PathLike[str] | BinaryIO | np.ndarray

BLOCK_SAMPLES = 10 * SAMPLE_RATE


class AudioStream:
    """Iterates over blocks of samples. `seconds` is how much has been read so far."""

    def __init__(self, audio: Audio, sample_rate: int = SAMPLE_RATE) -> None:
        self.audio, self.sample_rate = audio, sample_rate
        self.seconds = 0.0

    def __iter__(self) -> Iterator[np.ndarray]:
        samples = 0
        for block in self._blocks():
            samples += len(block)
            self.seconds = samples / SAMPLE_RATE
            yield block

    def _blocks(self) -> Iterator[np.ndarray]:
        audio = self.audio
        if isinstance(audio, str | os.PathLike):
            yield from stream_audio(Path(audio))
        elif isinstance(audio, np.ndarray) or not hasattr(audio, "read"):
            samples = _mono(np.asarray(audio), self.sample_rate)
            yield from np.split(samples, range(BLOCK_SAMPLES, len(samples), BLOCK_SAMPLES))
        elif audio.seekable():
            yield from stream_audio(audio)
        else:
            with tempfile.TemporaryFile() as copy:  # some formats keep their index at the end
                shutil.copyfileobj(audio, copy)
                copy.seek(0)
                yield from stream_audio(copy)


def _mono(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    if (
        samples.ndim not in (1, 2)
        or samples.dtype.kind not in "fi"
        or not np.isfinite(samples).all()
    ):
        raise PhonoprimeError(
            "audio must be a path, a binary file, or an array of finite samples: "
            "floats or signed integers, in one dimension or with a second for channels."
        )
    if sample_rate < MIN_SOURCE_RATE:
        raise PhonoprimeError(f"sample_rate is {sample_rate}. Give it in hertz, such as 44100.")
    scale = -np.iinfo(samples.dtype).min if samples.dtype.kind == "i" else 1
    samples = samples.astype(np.float32) / np.float32(scale)
    if samples.ndim == 2:
        samples = (
            samples.mean(axis=int(np.argmin(samples.shape))) if samples.size else samples.ravel()
        )
    return (
        samples if sample_rate == SAMPLE_RATE else soxr.resample(samples, sample_rate, SAMPLE_RATE)
    )

"""Audio in any format to float32 mono samples at 16 kHz."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr

from phonoprime.corpora.decoders import DECODING_ERRORS, Decoder, open_decoder
from phonoprime.corpora.utterance import Utterance
from phonoprime.errors import PhonoprimeError
from phonoprime.progress import note

SAMPLE_RATE = 16_000
MIN_SOURCE_RATE = 1_000  # a damaged header below this would be resampled into gigabytes
MAX_RECORDING_HOURS = 24


@dataclass(frozen=True, slots=True)
class Recording:
    """What decoding a whole file showed."""

    seconds: float = 0.0
    channels: int = 0
    truncated: bool = False
    silent: bool = False
    digest: str = ""
    error: str = ""


def stream_audio(source: Path | BinaryIO) -> Iterator[np.ndarray]:
    """Yield the samples in blocks, in constant memory. A stream must be seekable."""
    return _stream(source, 0.0, None, None)


def load_utterance(utterance: Utterance) -> np.ndarray:
    """Decode only the utterance's own span and channel."""
    blocks = _stream(utterance.audio, utterance.start, utterance.end, utterance.channel)
    return np.concatenate([np.zeros(0, np.float32), *blocks])


def inspect_recording(path: Path) -> Recording:
    """Decode the file to its end, since a damaged one holds less than its header says."""
    try:
        with _open(path) as decoder:
            _refuse_overlong(decoder.promised_seconds)
            frames, channels, silent = 0, 0, True
            for block in decoder.blocks(0.0):
                frames, channels = frames + len(block), block.shape[1]
                silent = silent and not block.any()
                _refuse_overlong(frames / decoder.rate)
            seconds = frames / decoder.rate
            truncated = decoder.is_truncated(seconds)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except PhonoprimeError as error:
        return Recording(error=str(error))
    return Recording(seconds, channels, truncated, silent, digest)


def _refuse_overlong(seconds: float) -> None:
    if seconds > MAX_RECORDING_HOURS * 3600:
        raise ValueError(f"it is longer than the limit of {MAX_RECORDING_HOURS} hours")


@contextmanager
def _open(source: Path | BinaryIO) -> Iterator[Decoder]:
    name = source if isinstance(source, Path) else "the audio"
    try:
        with ExitStack() as stack:
            file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
            decoder = open_decoder(file)
            stack.callback(decoder.close)
            if decoder.rate < MIN_SOURCE_RATE:
                raise ValueError(f"its sample rate is {decoder.rate} Hz")
            yield decoder
    except DECODING_ERRORS as error:
        cause = getattr(error, "strerror", None) or getattr(error, "error_string", error)
        raise PhonoprimeError(
            f"cannot read {name}: {str(cause).rstrip('.')}. Check that it plays, or export it again"
        ) from error


def _stream(
    source: Path | BinaryIO, start: float, end: float | None, channel: int | None
) -> Iterator[np.ndarray]:
    with _open(source) as decoder:
        _refuse_overlong(decoder.promised_seconds)
        blocks = decoder.blocks(start)
        if end is not None:
            blocks = _first(blocks, round((end - start) * decoder.rate))
        mono = (block.mean(axis=1) if channel is None else block[:, channel] for block in blocks)
        seconds = start
        for block in filter(len, _resample(mono, decoder.rate)):
            seconds += len(block) / SAMPLE_RATE
            _refuse_overlong(seconds)
            yield block
        if end is None and decoder.is_truncated(seconds):
            name = source if isinstance(source, Path) else "The audio"
            note(f"{name} breaks off at {seconds:.1f} s, before the end that its header promises.")


def _first(blocks: Iterator[np.ndarray], frames: int) -> Iterator[np.ndarray]:
    for block in blocks:
        yield block[:frames]
        frames -= len(block)
        if frames <= 0:
            return


def _resample(blocks: Iterator[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    if rate == SAMPLE_RATE:
        yield from blocks
        return
    resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
    for block in blocks:
        yield resampler.resample_chunk(np.ascontiguousarray(block))
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)

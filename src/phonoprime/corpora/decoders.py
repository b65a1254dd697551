"""libsndfile for the formats in which it seeks to the sample, and FFmpeg for all others."""

import itertools
import re
from collections.abc import Iterator
from typing import BinaryIO

import av
import numpy as np
import soundfile

DECODING_ERRORS = (OSError, ValueError, soundfile.SoundFileError, av.FFmpegError)
BLOCK_FRAMES = 1 << 17
# Not mp3: libsndfile clicks between its blocks, and guesses its length.
SNDFILE_SIGNATURES = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"FORM", b"NIST")
# Playlists are left out on purpose: they would make FFmpeg open other files and addresses.
FFMPEG_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,"
    "nistsphere,ogg,w64,wav,wv"
)
UNKNOWN_WAV_SIZE = 0x7FFF0000  # programs that write to a pipe put this or more in the header
SEEK_MARGIN_SECONDS = 1.0  # lossy decoders need some frames to settle after a jump
LENGTH_TOLERANCE_SECONDS = 0.25  # encoder delay and padding


class SndfileDecoder:
    def __init__(self, file: BinaryIO) -> None:
        self._sound = soundfile.SoundFile(file)
        self.rate: int = self._sound.samplerate
        known = self._sound.frames < 1 << 62
        self.promised_seconds: float = self._sound.frames / self.rate if known else 0.0

    def blocks(self, start: float) -> Iterator[np.ndarray]:
        """Yield (frames, channels) arrays from `start` seconds on."""
        if start:
            self._sound.seek(min(round(start * self.rate), self._sound.frames))
        while len(block := self._sound.read(BLOCK_FRAMES, "float32", always_2d=True)):
            if not np.isfinite(block).all():
                raise ValueError("some of its samples are not numbers")
            yield block

    def is_truncated(self, seconds: float) -> bool:
        # libsndfile shortens the length to what the file holds, and says so only in its log.
        log = self._sound.extra_info
        if sizes := re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log):
            return int(sizes[2]) * 1.01 < int(sizes[1]) < UNKNOWN_WAV_SIZE
        if "Junk after the last page" in log and "end-of-stream" in log.lower():
            return True  # an Ogg file that stops in the middle of a page
        return seconds < self.promised_seconds - LENGTH_TOLERANCE_SECONDS

    def close(self) -> None:
        self._sound.close()


class FfmpegDecoder:
    def __init__(self, file: BinaryIO, head: bytes) -> None:
        options = {"format_whitelist": FFMPEG_FORMATS}
        try:
            self._container = av.open(file, "r", options=options)
        except (av.FFmpegError, OSError) as error:
            raise ValueError("it is damaged, or not audio") from error
        if not self._container.streams.audio or not self._container.streams.audio[0].codec_context:
            raise ValueError("it has no sound track")
        self._stream = self._container.streams.audio[0]
        self._tick = float(self._stream.time_base or 0)
        self.rate: int = self._stream.codec_context.sample_rate
        # Without a length tag, FFmpeg only estimates these formats' length from a bit rate.
        estimated = self._container.format.name in ("mp3", "aac")
        known = not estimated or re.search(b"Xing|Info|VBRI", head)
        self.promised_seconds = (self._stream.duration or 0) * self._tick if known else 0.0

    def blocks(self, start: float) -> Iterator[np.ndarray]:
        """Yield (frames, channels) arrays from `start` seconds on."""
        frames, position = self._frames_before(start)
        skip = max(0, round((start - position) * self.rate))
        # The channels stay apart, because FFmpeg's own downmix changes the level.
        to_float = av.AudioResampler("flt", rate=self.rate, frame_size=BLOCK_FRAMES)
        for frame in itertools.chain(frames, [None]):
            for converted in to_float.resample(frame):
                block = converted.to_ndarray().reshape(converted.samples, -1)
                if skip < len(block):
                    yield block[skip:]
                skip = max(0, skip - len(block))

    def _frames_before(self, start: float) -> tuple[Iterator[av.AudioFrame], float]:
        if start <= SEEK_MARGIN_SECONDS:
            return self._frames(), 0.0
        zero = self._stream.start_time or 0
        target = zero + int((start - SEEK_MARGIN_SECONDS) / self._tick)
        self._container.seek(target, stream=self._stream)
        frames = self._frames()
        for first in frames:
            return itertools.chain([first], frames), ((first.pts or 0) - zero) * self._tick
        return frames, start

    def _frames(self) -> Iterator[av.AudioFrame]:
        for packet in self._container.demux(self._stream):
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                continue  # as players do; a real loss shows as a truncated file

    def is_truncated(self, seconds: float) -> bool:
        return seconds < self.promised_seconds - LENGTH_TOLERANCE_SECONDS

    def close(self) -> None:
        self._container.close()


Decoder = SndfileDecoder | FfmpegDecoder


def open_decoder(file: BinaryIO) -> Decoder:
    """Choose by content, because file extensions lie."""
    head = file.read(4096)
    file.seek(0)
    if not head:
        raise ValueError("the file is empty")
    if head.startswith(SNDFILE_SIGNATURES):
        try:
            return SndfileDecoder(file)
        except soundfile.SoundFileError:
            file.seek(0)  # a familiar container with a codec that only FFmpeg has
    return FfmpegDecoder(file, head)

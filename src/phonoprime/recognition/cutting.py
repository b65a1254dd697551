"""Cut a stream of any length into pieces about as long as training clips, in constant memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from phonoprime.corpora.audio import SAMPLE_RATE
from phonoprime.recognition.transcript import Segment, join_words
from phonoprime.recognition.voice import (
    FRAME,
    FRAME_SECONDS,
    is_audible,
    is_speech,
    levels,
    rises_and_falls,
)
from phonoprime.text.languages import Language


def _frames(seconds: float) -> int:
    return round(seconds / FRAME_SECONDS)


LONGEST, SHORTEST = _frames(12), _frames(3)
SENTENCE_PAUSE, SHORTEST_PAUSE = _frames(1.0), _frames(0.2)
MARGIN = SENTENCE_PAUSE // 2
OVERLAP = _frames(1.5)
WINDOW = _frames(30) * FRAME


@dataclass(frozen=True)
class Piece:
    samples: np.ndarray
    start: float = 0.0
    handover: float = math.inf  # a cut inside speech: later words belong to the next piece

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE


def cut(blocks: Iterable[np.ndarray], vad: bool = True) -> Iterator[Piece]:
    """Without `vad`, any sound that is not faint counts as speech."""
    detect = is_speech if vad else is_audible
    windows = _windows(blocks)
    first = next(windows)
    if len(first) > LONGEST * FRAME:
        yield from _Cutter(detect).pieces(chain([first], windows))
    elif rises_and_falls(first) or detect(first).any():
        yield Piece(first)  # a clip stays whole, as it would in training


def _windows(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Whole windows, then what is left, which may be nothing."""
    waiting = np.zeros(0, np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) >= WINDOW:
            yield waiting[:WINDOW]
            waiting = waiting[WINDOW:]
    yield waiting


class _Cutter:
    """Holds the audio not yet given out. Positions are frames from the start of that."""

    def __init__(self, detect: Callable[[np.ndarray], np.ndarray]) -> None:
        self.detect = detect
        self.samples, self.speech = np.zeros(0, np.float32), np.zeros(0, bool)
        self.dropped = 0

    def pieces(self, windows: Iterable[np.ndarray]) -> Iterator[Piece]:
        for window in windows:
            self.samples = np.concatenate([self.samples, window])
            self.speech = np.concatenate([self.speech, self.detect(window)])
            while self._skip_silence() and len(self.speech) > LONGEST + OVERLAP:
                yield self._take()
        while self._skip_silence():
            yield self._take()

    def _skip_silence(self) -> bool:
        """Drop all but a margin of the silence ahead, and say whether speech follows."""
        found = bool(self.speech.any())
        self._drop(max(0, (int(self.speech.argmax()) if found else len(self.speech)) - MARGIN))
        return found

    def _take(self) -> Piece:
        start = self.dropped * FRAME_SECONDS
        if (end := self._pause()) is not None:
            piece = Piece(self.samples[: end * FRAME].copy(), start)
            self._drop(end)
            return piece
        half = LONGEST // 2
        end = half + int(levels(self.samples[half * FRAME : LONGEST * FRAME]).argmin())
        samples = self.samples[: (end + OVERLAP) * FRAME].copy()
        piece = Piece(samples, start, handover=start + end * FRAME_SECONDS)
        self._drop(end - OVERLAP)
        return piece

    def _pause(self) -> int | None:
        """Where to cut: in the first long pause or, failing that, in the longest short one."""
        ahead = np.concatenate([self.speech, np.zeros(SENTENCE_PAUSE, bool)])
        changes = np.diff(np.append(ahead[: LONGEST + SENTENCE_PAUSE], True).astype(np.int8))
        starts, ends = np.flatnonzero(changes == -1) + 1, np.flatnonzero(changes == 1) + 1
        pauses = [(int(ends[ends > start][0] - start), int(start)) for start in starts]
        for length, start in pauses:
            if length >= SENTENCE_PAUSE:
                return start + MARGIN
        length, start = max((p for p in pauses if p[1] >= SHORTEST), default=(0, 0))
        return start + length // 2 if length >= SHORTEST_PAUSE else None

    def _drop(self, frames: int) -> None:
        self.samples, self.speech = self.samples[frames * FRAME :], self.speech[frames:]
        self.dropped += frames


def stitch(results: Iterable[tuple[Piece, Segment]], language: Language) -> Iterator[Segment]:
    """Where pieces overlap, keep each word once. Times only rise, and empty segments go."""
    taken_until = last_end = 0.0
    for piece, segment in results:
        words = [w for w in segment.words if w.start >= taken_until]
        kept = [word for word in words if word.start < piece.handover]
        if math.isfinite(piece.handover):
            # Midway between two words, so that both pieces agree which side each is on.
            before = kept[-1].start if kept else piece.handover
            after = words[len(kept)].start if len(words) > len(kept) else piece.handover
            taken_until = (before + after) / 2
        timed = [replace(w, start=max(w.start, last_end), end=max(w.end, last_end)) for w in kept]
        if timed:
            last_end = timed[-1].end
            text = join_words((word.text for word in timed), language)
            yield replace(
                segment, start=timed[0].start, end=last_end, text=text, words=tuple(timed)
            )

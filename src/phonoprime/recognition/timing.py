"""Give each word its time and confidence, by aligning its sounds with the CTC head's output."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from phonoprime.models.ctc import CtcHead
from phonoprime.recognition.transcript import Word, join_words
from phonoprime.recognition.viterbi import best_path
from phonoprime.text.g2p import G2P, WORD_BOUNDARY, Reading
from phonoprime.text.languages import Language

NO_WORD = -1
# The head marks a sound with a brief spike, so a word lasts a little beyond its last one.
TAIL_SECONDS = 0.2


@dataclass(frozen=True)
class Alignment:
    words: list[str]
    log_prob: float  # minus infinity when the words cannot fit
    starts: np.ndarray  # in frames, rising
    ends: np.ndarray
    confidences: np.ndarray

    def timed(self, frame_seconds: float, offset: float, seconds: float) -> tuple[Word, ...]:
        starts = np.minimum(self.starts * frame_seconds, seconds)
        ends = np.minimum(self.ends * frame_seconds + TAIL_SECONDS, np.append(starts[1:], seconds))
        rows = zip(starts + offset, ends + offset, self.words, self.confidences, strict=False)
        return tuple(
            Word(round(float(start), 3), round(float(end), 3), text, round(float(confidence), 3))
            for start, end, text, confidence in rows
        )


class Aligner:
    def __init__(self, head: CtcHead, language: Language, g2p: G2P | None) -> None:
        """`g2p` is None for a head that hears graphemes."""
        self.head, self.language, self.g2p = head, language, g2p
        self.lock = threading.Lock()  # G2P tools are not all safe to share between threads

    def read(self, texts: Sequence[str]) -> list[Reading]:
        if self.g2p is None:
            return [Reading(text, "") for text in texts]
        with self.lock:
            return self.g2p.convert(texts)

    def align(self, words: list[str], log_probs: np.ndarray) -> Alignment:
        labels, owners = self._labels(words)
        starts, ends = np.full((2, len(words)), np.nan)
        confidences = np.zeros(len(words))
        if path := best_path(log_probs, labels):
            for word in set(owners) - {NO_WORD}:
                places = [place for place, owner in enumerate(owners) if owner == word]
                frames = [np.flatnonzero(path.places == place) for place in places]
                starts[word], ends[word] = frames[0][0], frames[-1][-1] + 1
                peaks = [log_probs[f, labels[p]].max() for f, p in zip(frames, places, strict=True)]
                confidences[word] = np.exp(np.mean(peaks))
        starts = _fill_gaps(starts, len(log_probs))
        ends = np.where(np.isnan(ends), starts + 1, ends)
        return Alignment(words, path.log_prob if path else -np.inf, starts, ends, confidences)

    def _labels(self, words: list[str]) -> tuple[list[int], list[int]]:
        """The sentence's labels, and the word that each belongs to.

        A character may read otherwise alone than in its sentence, so the two readings are aligned.
        """
        whole, *apart = self.read([join_words(words, self.language), *words])
        labels = self.head.encode(whole.phonemes)
        alone = [(label, i) for i, r in enumerate(apart) for label in self.head.encode(r.phonemes)]
        owners = [NO_WORD] * len(labels)
        for block in Levenshtein.opcodes([label for label, _ in alone], labels):
            for offset, place in enumerate(range(block.dest_start, block.dest_end)):
                source = block.src_start - 1 if block.tag == "insert" else block.src_start + offset
                if alone and self.head.labels[labels[place]] not in (WORD_BOUNDARY, " "):
                    owners[place] = alone[max(0, source)][1]
        return labels, owners


def _fill_gaps(starts: np.ndarray, frames: int) -> np.ndarray:
    """Spread the words that have no sound of their own between their neighbours."""
    known = np.flatnonzero(~np.isnan(starts))
    return np.interp(range(len(starts)), [-1, *known, len(starts)], [0, *starts[known], frames])

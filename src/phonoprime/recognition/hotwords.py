"""Put names and terms in place of words that sound like them. The LLM never sees the list."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from phonoprime.errors import PhonoprimeError
from phonoprime.recognition.timing import Aligner, Alignment
from phonoprime.recognition.transcript import split_words
from phonoprime.recognition.viterbi import Spot, spot
from phonoprime.text.files import read_lines
from phonoprime.text.normalize import normalize

MAX_HOTWORDS, MAX_HOTWORD_CHARACTERS = 2000, 100
# How much worse a hotword may fit the audio than the words that it replaces: for each of its
# sounds, this share of the log-probability of a blind guess.
ALLOWANCE = 0.15
SPOTTING_ALLOWANCES = 2  # the first pass compares with the head's best guess, a harder rival
MAX_CANDIDATES = 20
SEPARATORS = re.compile(r"[,;\t\n，；、،؛]")


def split_hotwords(text: str) -> list[str]:
    return [term.strip() for term in SEPARATORS.split(text) if term.strip()]


def read_hotwords(path: Path) -> list[str]:
    return [term for _, line in read_lines(path) for term in split_hotwords(line)]


class Hotwords:
    def __init__(self, terms: Iterable[str], aligner: Aligner) -> None:
        self.aligner, language = aligner, aligner.language
        terms = split_hotwords(terms) if isinstance(terms, str) else list(terms)
        if len(terms) > MAX_HOTWORDS or any(len(t) > MAX_HOTWORD_CHARACTERS for t in terms):
            raise PhonoprimeError(
                f"give at most {MAX_HOTWORDS:,} hotwords of at most {MAX_HOTWORD_CHARACTERS} "
                "characters, parted by commas or line breaks."
            )
        texts = list(filter(None, dict.fromkeys(normalize(term, language) for term in terms)))
        self.words = [split_words(text, language) for text in texts]
        self.labels = []
        for text, reading in zip(texts, aligner.read(texts) if texts else [], strict=True):
            labels = aligner.head.encode(reading.phonemes)
            if reading.unreadable or not labels:
                raise PhonoprimeError(
                    f"the model cannot pronounce the hotword {text!r}. "
                    f"Spell it out in {language.name} letters, or remove it."
                )
            self.labels.append(labels)
        per_label = ALLOWANCE * math.log(len(aligner.head.labels))
        self.allowances = per_label * np.array([len(labels) for labels in self.labels])

    def apply(self, alignment: Alignment, log_probs: np.ndarray) -> Alignment:
        if not self.words or not alignment.words:
            return alignment
        spots = spot(log_probs, self.labels, SPOTTING_ALLOWANCES * self.allowances)
        settled: list[Spot] = []
        tried: list[Spot] = []
        for found in sorted(spots, key=lambda s: s.shortfall - self.allowances[s.phrase]):
            same = [earlier for earlier in tried if earlier.phrase == found.phrase]
            if any(found.start < s.end and s.start < found.end for s in settled + same):
                continue
            if len(tried) == MAX_CANDIDATES:
                break
            tried.append(found)
            if changed := self._replace(alignment, found, log_probs):
                alignment = changed
                settled.append(found)
        return alignment

    def _replace(self, old: Alignment, found: Spot, log_probs: np.ndarray) -> Alignment | None:
        """The whole sentence must still fit, so that a hotword cannot swallow a longer word."""
        first = int(np.searchsorted(np.maximum.accumulate(old.ends), found.start, side="right"))
        last = max(first, int(np.searchsorted(old.starts, found.end)))
        words = [*old.words[:first], *self.words[found.phrase], *old.words[last:]]
        new = self.aligner.align(words, log_probs)
        return new if new.log_prob > old.log_prob - self.allowances[found.phrase] else None

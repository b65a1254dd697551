"""The training text as unique, readable sentences with their phonemes."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from phonoprime.corpora.utterance import Problem
from phonoprime.preparation.held_out import HeldOutSentences
from phonoprime.text.g2p import G2P, Reading
from phonoprime.text.languages import Language
from phonoprime.text.normalize import normalize
from phonoprime.text.sentences import split_clauses
from phonoprime.text.sources import Sentence

MAX_PHONEMES = 200
MAX_UNSPACED_CHARACTERS = 80
MAX_SPACED_CHARACTERS = 600  # surely over MAX_PHONEMES, so G2P need not read it to tell
MIN_CLAUSE_WORDS = 3
MIN_CLAUSE_CHARACTERS = 5
CHUNK_SENTENCES = 100_000
MAX_LISTED_PROBLEMS = 1_000  # of each kind; the counts stay exact


@dataclass
class TextCounts:
    read: int = 0
    held_out: int = 0  # sentences and clauses removed for being in dev or test
    duplicates: int = 0
    cut: int = 0  # unreadable or overlong sentences that gave at least one clause
    clauses: int = 0  # what those gave
    lost: int = 0  # sentences that gave nothing


class TextCollector:
    """Gathers `phonemes` by normalised sentence, and counts all that it leaves out."""

    def __init__(
        self, language: Language, g2p: G2P, held_out: HeldOutSentences, cache: Path | None
    ) -> None:
        self._language, self._g2p, self._held_out, self._cache = language, g2p, held_out, cache
        self._max_characters = MAX_SPACED_CHARACTERS if language.spaced else MAX_UNSPACED_CHARACTERS
        self._listed: Counter[str] = Counter()
        self.phonemes: dict[str, str] = {}
        self.counts = TextCounts()
        self.unreadable: Counter[str] = Counter()
        self.problems: list[Problem] = []

    def add(self, sentences: Iterable[Sentence]) -> None:
        remaining = iter(sentences)
        while chunk := list(itertools.islice(remaining, CHUNK_SENTENCES)):
            self.counts.read += len(chunk)
            self._add_clauses(self._add_whole(chunk))

    def _add_whole(self, sentences: list[Sentence]) -> list[Sentence]:
        """Keep the sentences that are usable as they are, and return those that are not."""
        rejected = []
        for text, sentence, reading in self._read(sentences):
            if self._is_usable(reading):
                self.phonemes[text] = reading.phonemes
                continue
            rejected.append(sentence)
            if reading.unreadable:
                self.unreadable.update(set(reading.unreadable))
                message = f"{self._g2p.name} cannot read {reading.unreadable!r}"
                self._report("unreadable text", sentence, f"{message}; its other clauses are used")
            else:
                self._report("overlong text", sentence, "only its shorter clauses are used")
        return rejected

    def _add_clauses(self, rejected: list[Sentence]) -> None:
        sources = {}
        for number, sentence in enumerate(rejected):
            for clause in filter(self._is_substantial, split_clauses(sentence.text)):
                sources[Sentence(clause, None, sentence.origin)] = number
        cut = set()
        for text, clause_sentence, reading in self._read(sources):
            if self._is_usable(reading):
                self.phonemes[text] = reading.phonemes
                self.counts.clauses += 1
                cut.add(sources[clause_sentence])
        self.counts.cut += len(cut)
        self.counts.lost += len(rejected) - len(cut)

    def _read(self, sentences: Iterable[Sentence]) -> Iterator[tuple[str, Sentence, Reading]]:
        """Normalise and pronounce the new sentences; an overlong one gets an empty reading."""
        new = self._new(sentences)
        fitting = {text: s for text, s in new.items() if len(text) <= self._max_characters}
        unread = [text for text, sentence in fitting.items() if not sentence.phonemes]
        readings = dict(zip(unread, self._g2p.convert(unread, self._cache), strict=True))
        for text, sentence in new.items():
            given = sentence.phonemes if text in fitting else None
            yield text, sentence, readings.get(text) or Reading(self._g2p.respell(given or ""), "")

    def _new(self, sentences: Iterable[Sentence]) -> dict[str, Sentence]:
        new: dict[str, Sentence] = {}
        for sentence in sentences:
            text = normalize(sentence.text, self._language)
            if not text:
                self.counts.lost += 1
            elif text in new or text in self.phonemes:
                self.counts.duplicates += 1
            elif text in self._held_out:
                self.counts.held_out += 1
                self._report("held-out text", sentence, "it is in dev or test, so it is removed")
            else:
                new[text] = sentence
        return new

    def _is_usable(self, reading: Reading) -> bool:
        fits = not self._language.spaced or reading.phonemes.count(" ") < MAX_PHONEMES
        return fits and bool(reading.phonemes) and not reading.unreadable

    def _is_substantial(self, clause: str) -> bool:
        text = normalize(clause, self._language)
        if self._language.spaced:
            return len(text.split()) >= MIN_CLAUSE_WORDS
        return len(text) >= MIN_CLAUSE_CHARACTERS

    def _report(self, kind: str, sentence: Sentence, message: str) -> None:
        self._listed[kind] += 1
        if self._listed[kind] <= MAX_LISTED_PROBLEMS:
            self.problems.append(Problem(kind, sentence.origin, message))

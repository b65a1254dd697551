"""How each language is cut into units for the error analysis, and how those units sound."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple, cast

from phonoprime.errors import PhonoprimeError
from phonoprime.scoring.metrics import units
from phonoprime.text.g2p import G2P, load_g2p
from phonoprime.text.g2p.openjtalk import japanese_words
from phonoprime.text.languages import Language
from phonoprime.text.normalize import normalize

CONTEXT_CHARACTERS = 3  # enough for a character at either end of a four-character idiom


class Span(NamedTuple):
    """Units `start` to `end` of a text, as its reader split it."""

    whole: Sequence[str]
    start: int
    end: int

    @property
    def units(self) -> Sequence[str]:
        return self.whole[self.start : self.end]


class Reader:
    """Reads each unit alone. The G2P tool is loaded only when there is something to read."""

    def __init__(self, language: Language, g2p: G2P | None) -> None:
        self.language, self.own_g2p = language, g2p

    def split(self, text: str) -> Sequence[str]:
        return units(text, self.language.metric)

    def read(self, spans: Sequence[Span]) -> list[list[str]]:
        """One reading for each unit of each span; "" where it has none."""
        known = self._look_up(unit for span in spans for unit in span.units)
        return [[known[unit] for unit in span.units] for span in spans]

    def scored_places(self, whole: Sequence[str], index: int) -> Iterable[int]:
        """Where one of this reader's units lies among those that the error rate counts."""
        return (index,)

    @cached_property
    def _g2p(self) -> G2P:
        g2p = self.own_g2p or load_g2p(self.language)
        if g2p.name == "letters":  # By their letters, no two words would sound alike.
            raise PhonoprimeError(f"no readings for {self.language.name}; give a lexicon")
        return g2p

    def _look_up(self, texts: Iterable[str]) -> dict[str, str]:
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return {}
        readings = self._g2p.convert([normalize(text, self.language) for text in distinct])
        return {
            text: "" if reading.unreadable else reading.phonemes
            for text, reading in zip(distinct, readings, strict=True)
        }


class MandarinReader(Reader):
    """Reads a character among its neighbours: 行 is hang2 in 银行, but xing2 alone."""

    def read(self, spans: Sequence[Span]) -> list[list[str]]:
        alone = self._look_up(c for span in spans for c in _widen(span).whole)
        syllables = {c for c, reading in alone.items() if len(reading.split()) == 1}
        windows = [_widen(span, syllables) for span in spans]
        together = self._look_up(str(window.whole) for window in windows)
        readings = []
        for window in windows:
            phonemes = together[str(window.whole)].split()
            if len(phonemes) != len(window.whole):
                phonemes = [alone[character] for character in window.whole]
            readings.append(phonemes[window.start : window.end])
        return readings


class JapaneseWord(str):
    """Aligned by its spelling, and carrying the kana that it had in its sentence."""

    kana: str
    places: range


class JapaneseReader(Reader):
    def split(self, text: str) -> Sequence[str]:
        words, end = [], 0
        for surface, kana in japanese_words("".join(text.split())):
            word = JapaneseWord(surface)
            word.kana, word.places = kana, range(end, end := end + len(surface))
            words.append(word)
        return words

    def read(self, spans: Sequence[Span]) -> list[list[str]]:
        if self.own_g2p and self.own_g2p.name not in ("moras", "openjtalk"):
            return super().read(spans)
        return [[cast(JapaneseWord, word).kana for word in span.units] for span in spans]

    def scored_places(self, whole: Sequence[str], index: int) -> Iterable[int]:
        return cast(JapaneseWord, whole[index]).places


def choose_reader(language: Language, g2p: G2P | None) -> Reader:
    readers = {} if language.spaced else {"zh": MandarinReader, "ja": JapaneseReader}
    return readers.get(language.code, Reader)(language, g2p)


def _widen(span: Span, readable: Container[str] | None = None) -> Span:
    """The span's characters with their neighbours, as far as those are readable."""

    def neighbours(nearest_first: Iterable[str]) -> str:
        return "".join(takewhile(lambda c: readable is None or c in readable, nearest_first))

    left = span.whole[max(0, span.start - CONTEXT_CHARACTERS) : span.start]
    before = neighbours(reversed(left))[::-1]
    after = neighbours(span.whole[span.end : span.end + CONTEXT_CHARACTERS])
    middle = "".join(span.units)
    return Span(before + middle + after, len(before), len(before) + len(middle))

"""What recognition returns. Times are seconds from the start of the recording."""

from collections.abc import Iterable
from dataclasses import dataclass

import regex

from phonoprime.text.languages import Language


@dataclass(frozen=True, slots=True)
class Word:
    """A word or, in a script without spaces, a character."""

    start: float
    end: float
    text: str
    confidence: float  # from 0 to 1: how well the CTC head heard its sounds


@dataclass(frozen=True, slots=True)
class Segment:
    start: float
    end: float
    text: str
    words: tuple[Word, ...]
    hit_bound: bool = False  # the LLM was stopped: it may have looped, or left words out


@dataclass(frozen=True, slots=True)
class Transcript:
    text: str
    language: str
    duration: float
    segments: tuple[Segment, ...]

    @classmethod
    def of(cls, segments: Iterable[Segment], language: Language, duration: float) -> Transcript:
        whole = tuple(segments)
        return cls(join_words((s.text for s in whole), language), language.tag, duration, whole)


def split_words(text: str, language: Language) -> list[str]:
    return text.split() if language.spaced else regex.findall(r"\X", text)


def join_words(words: Iterable[str], language: Language) -> str:
    return (" " if language.spaced else "").join(words)

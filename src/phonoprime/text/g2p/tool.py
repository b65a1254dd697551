"""What every G2P tool provides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import regex

from phonoprime.errors import PhonoprimeError
from phonoprime.text.languages import Language

WORD_BOUNDARY = "|"
MAX_WORD_CHARACTERS = 100

_UNICODE_SCRIPTS = {
    "Hans": ["Hani"],
    "Hant": ["Hani"],
    "Jpan": ["Hani", "Hira", "Kana"],
    "Kore": ["Hang"],
}


@dataclass(frozen=True, slots=True)
class Reading:
    phonemes: str  # separated by spaces, with WORD_BOUNDARY between words in spaced languages
    unreadable: str  # the characters that could not be read; they never become phonemes


def between_words(language: Language) -> str:
    """What parts the phonemes of one word from those of the next."""
    return f" {WORD_BOUNDARY} " if language.spaced else " "


class Tool:
    """Reads normalised pieces: words, or whole sentences in an unspaced language.

    A tool defines `read` or, if it works in batches, `read_all`.
    """

    packages: tuple[str, ...] = ()  # those whose versions decide its readings
    parallel = True

    def __init__(self, language: Language) -> None:
        self.language = language

    def read(self, piece: str) -> Reading:
        raise NotImplementedError

    def read_all(self, pieces: Sequence[str]) -> list[Reading]:
        return [self.read(piece) for piece in pieces]

    def respell(self, phonemes: str) -> str:
        """A corpus's own phonemes, in this tool's notation."""
        return phonemes

    def identity(self) -> str:
        """Equal for two tools only if they read alike."""
        return repr((type(self).__name__, self.language, [version(p) for p in self.packages]))

    def __reduce__(self) -> tuple[Any, ...]:
        # Engines cannot be pickled, so a worker process builds its own.
        return type(self), (self.language,)


def join_readings(readings: Sequence[Reading], separator: str = " ") -> Reading:
    if len(readings) == 1:
        return readings[0]
    return Reading(
        separator.join(reading.phonemes for reading in readings if reading.phonemes),
        "".join(reading.unreadable for reading in readings),
    )


def foreign_characters(language: Language, also: Iterable[str] = ()) -> regex.Pattern[str]:
    """Match runs of digits, symbols, and letters in neither the language's script nor `also`."""
    scripts = [*_UNICODE_SCRIPTS.get(language.script, [language.script]), *also, "Zinh"]
    own = "".join(rf"\p{{scx={script}}}" for script in scripts)
    return regex.compile(rf"([^[[\p{{L}}\p{{M}}〇]&&[{own}]]'ʼʻ·\u200c\u200d]+)", regex.V1)


def unsupported(tool: str, language: Language) -> PhonoprimeError:
    return PhonoprimeError(
        f"the G2P tool {tool} does not know {language.name} in the {language.script} script. "
        "Choose the tool auto, or give a lexicon or letter table."
    )

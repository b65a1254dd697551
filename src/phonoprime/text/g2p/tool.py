"""What every G2P tool provides."""

import importlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import ModuleType

from phonoprime.errors import PhonoprimeError

WORD_BOUNDARY = "|"


@dataclass(frozen=True, slots=True)
class Reading:
    phonemes: str  # separated by spaces, with WORD_BOUNDARY between words in spaced languages
    unreadable: str  # the characters that could not be read; they never become phonemes


class Tool:
    """Reads normalised pieces: words, or whole sentences in an unspaced language.

    A tool defines `read` or, if it works in batches, `read_all`.
    """

    def read(self, piece: str) -> Reading:
        raise NotImplementedError

    def read_all(self, pieces: Sequence[str]) -> list[Reading]:
        return [self.read(piece) for piece in pieces]


def join_readings(readings: Iterable[Reading], separator: str = " ") -> Reading:
    readings = list(readings)
    return Reading(
        separator.join(reading.phonemes for reading in readings if reading.phonemes),
        "".join(reading.unreadable for reading in readings),
    )


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise PhonoprimeError(
            f"this G2P tool needs the {extra} extra ({error}). "
            f'In the phonoprime checkout, run: pip install ".[{extra}]"'
        ) from None

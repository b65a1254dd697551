"""BCCWJ's word tables, with the corpus's own pronunciations."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from phonoprime.errors import PhonoprimeError
from phonoprime.text.kana import kana_to_phonemes
from phonoprime.text.sources.sentence import Line, Sentence


class _Columns(NamedTuple):
    sentence: int
    surface: int
    pronunciation: int


_COLUMNS_BY_COUNT = {25: _Columns(9, 22, 24), 23: _Columns(22, 16, 18)}  # short and long units


def is_bccwj(line: str) -> bool:
    fields = line.split("\t")
    columns = _COLUMNS_BY_COUNT.get(len(fields))
    return columns is not None and fields[columns.sentence] in ("B", "I")


def read_bccwj(path: Path, lines: Iterable[Line]) -> Iterator[Sentence]:
    words: list[tuple[str, str]] = []
    origin = ""
    for number, line in lines:
        if not line.strip():
            continue
        fields = line.split("\t")
        if not (columns := _COLUMNS_BY_COUNT.get(len(fields))):
            raise PhonoprimeError(
                f"{path}:{number}: a BCCWJ row has 23 or 25 columns, not {len(fields)}. "
                "Unpack the file from the corpus again."
            )
        if fields[columns.sentence] == "B" or not words:
            yield from _sentence(words, origin)
            words, origin = [], f"{path}:{number}"
        words.append((fields[columns.surface], fields[columns.pronunciation]))
    yield from _sentence(words, origin)


def _sentence(words: list[tuple[str, str]], origin: str) -> Iterator[Sentence]:
    spoken = [
        kana for surface, kana in words if any(c.isalnum() for c in surface) or kana.isalpha()
    ]
    if spoken:
        # One word without a pronunciation leaves the whole sentence to G2P.
        phonemes = kana_to_phonemes("".join(spoken)) if all(spoken) else None
        yield Sentence("".join(surface for surface, _ in words), phonemes or None, origin)

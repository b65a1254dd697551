"""Praat TextGrids. The long and the short format hold the same strings and numbers in order."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from phonoprime.corpora.annotations.document import Document, Interval, Tier
from phonoprime.errors import PhonoprimeError
from phonoprime.text.files import read_lines

_VALUE = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])(-?\d[\d.eE+-]*+)(?!\S)')
_HEADER_VALUES = 4  # file type, object class, start and end

Values = Iterator[tuple[int, str]]


def read_textgrid(path: Path) -> Document:
    values = _values(path)
    try:
        _skip(values, _HEADER_VALUES)
        tiers = [_tier(values) for _ in range(int(next(values)[1]))]
    except (StopIteration, ValueError) as error:
        raise PhonoprimeError(
            f"{path} is not a whole TextGrid. Open it in Praat and save it as a text file."
        ) from error
    return Document([tier for tier in tiers if tier])


def _values(path: Path) -> Values:
    with path.open("rb") as file:  # Praat itself saves anything but ASCII as UTF-16
        utf16 = file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
    text = "\n".join(line for _, line in read_lines(path, "utf-16" if utf16 else "utf-8-sig"))
    line, position = 1, 0
    for value in _VALUE.finditer(text):
        line += text.count("\n", position, value.start())
        position = value.start()
        yield line, value[2] or value[1].replace('""', '"')


def _tier(values: Values) -> Tier | None:
    kind, name, _, _, size = [next(values)[1] for _ in range(5)]
    if kind != "IntervalTier":
        _skip(values, 2 * int(size))
        return None
    intervals = []
    for _ in range(int(size)):
        start, end, (line, text) = float(next(values)[1]), float(next(values)[1]), next(values)
        if text.strip():
            intervals.append(Interval(max(start, 0), end, text.strip(), line))
    return Tier(name, intervals)


def _skip(values: Values, count: int) -> None:
    for _ in range(count):
        next(values)

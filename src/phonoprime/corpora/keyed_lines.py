"""Files of `key value` lines, as Kaldi, LibriSpeech and AISHELL-1 keep them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from phonoprime.text.files import read_lines


class KeyedLine(NamedTuple):
    key: str
    value: str
    origin: str


def read_keyed_lines(path: Path) -> Iterator[KeyedLine]:
    for number, line in read_lines(path):
        if words := line.split(maxsplit=1):
            yield KeyedLine(words[0], "".join(words[1:]).strip(), f"{path}:{number}")


def lines_by_key(path: Path | None) -> dict[str, KeyedLine]:
    return {line.key: line for line in read_keyed_lines(path)} if path else {}

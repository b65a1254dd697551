"""Sentences from whatever `--text` points at."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from phonoprime.text.languages import Language
from phonoprime.text.sources.plain import read_plain
from phonoprime.text.sources.sentence import Sentence

__all__ = ["Sentence", "read_sentences"]


def read_sentences(paths: Sequence[Path], language: Language) -> Iterator[Sentence]:
    for path in paths:
        for file in sorted(path.rglob("*.txt")) if path.is_dir() else [path]:
            yield from read_plain(file)

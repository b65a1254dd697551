"""Plain text: each line is a sentence or a paragraph."""

from collections.abc import Iterator
from pathlib import Path

from phonoprime.text.files import read_lines
from phonoprime.text.sentences import split_sentences
from phonoprime.text.sources.sentence import Sentence


def read_plain(path: Path) -> Iterator[Sentence]:
    for number, line in read_lines(path):
        for text in split_sentences(line):
            yield Sentence(text, None, f"{path}:{number}")

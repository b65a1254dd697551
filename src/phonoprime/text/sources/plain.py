"""Plain text, THUCNews and the Tatar Folklore files: each line is a sentence or a paragraph."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from phonoprime.text.sentences import split_sentences
from phonoprime.text.sources.sentence import Line, Sentence

_YAML_KEY = re.compile(r"[a-z_][\w-]*:(\s|$)", re.ASCII)
_YAML_CONTINUATION = re.compile(r"\s|- |#|$")
_MAX_FRONT_MATTER_LINES = 200


def read_plain(path: Path, lines: Iterable[Line]) -> Iterator[Sentence]:
    for number, line in _without_front_matter(lines):
        for text in split_sentences(line):
            yield Sentence(text, None, f"{path}:{number}")


def _without_front_matter(lines: Iterable[Line]) -> Iterator[Line]:
    """Drop YAML between two `---` lines, at the top or before each of a file's texts."""
    held: list[Line] = []
    for number, line in lines:
        if line.rstrip() == "---":
            held = [] if len(held) > 1 else [(number, line)]
        elif 0 < len(held) < _MAX_FRONT_MATTER_LINES and _continues_yaml(held, line):
            held.append((number, line))
        else:
            yield from held
            held = []
            yield number, line
    yield from held


def _continues_yaml(held: list[Line], line: str) -> bool:
    # Further down, "Anna: Hello" between two rules is more likely a play than a key.
    at_top = held[0][0] == 1
    is_key = _YAML_KEY.match(line.lower() if at_top else line)
    return bool(is_key or (len(held) > 1 and _YAML_CONTINUATION.match(line)))

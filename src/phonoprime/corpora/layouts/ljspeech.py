"""LJSpeech: `id|text|spelled-out text` lines with no header, beside a folder of audio."""

from collections.abc import Iterator
from pathlib import Path

from phonoprime.corpora.files import AudioFinder
from phonoprime.corpora.records import from_record
from phonoprime.corpora.utterance import Entry
from phonoprime.text.files import read_lines

NAME = "LJSpeech"


def matches(path: Path) -> bool:
    if path.suffix.lower() != ".csv" and path.name.lower() != "metadata.txt":
        return False
    return "|" in next((line for _, line in read_lines(path) if line.strip()), "")


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    finder = AudioFinder(path.parent)
    for number, line in read_lines(path):
        if cells := [cell for cell in line.split("|") if cell.strip()]:
            record = {"audio": cells[0], "text": cells[-1] if len(cells) > 1 else ""}
            yield from_record(record, finder, f"{path}:{number}")

"""A CSV, TSV or xlsx table with a header, which also covers Hugging Face audio folders."""

from collections.abc import Iterator
from pathlib import Path

from phonoprime.corpora.files import AudioFinder
from phonoprime.corpora.tables import has_header, read_table
from phonoprime.corpora.utterance import Entry
from phonoprime.text.files import bare_suffix

NAME = "table"
SUFFIXES = (".csv", ".tsv", ".xlsx")


def matches(path: Path) -> bool:
    return bare_suffix(path) in SUFFIXES and has_header(path)


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    return read_table(path, AudioFinder(path.parent))

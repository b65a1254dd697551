"""Files of references or hypotheses: an id and a text on each line."""

import csv
import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path, PureWindowsPath

from phonoprime.errors import PhonoprimeError
from phonoprime.text.files import read_lines

HEADER = re.compile(
    r"\W*(id|key|name|file|path|utt(erance)?([ _-]?id)?)\W+"
    r"(text|sentence|transcript(ion)?|ref(erence)?|hyp(othesis)?)\W*",
    re.IGNORECASE,
)
HEADER_WITHIN_LINES = 5
EMPTY_ROW = re.compile(r"\s*|[,;]+")
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"\w+"\s*:|[\[{]$')


def read_transcripts(path: Path) -> dict[str, str]:
    """Texts by id, from `id text` lines, two columns, or the JSON lines of `transcribe`."""
    lines = _below_header([row for row in read_lines(path) if not EMPTY_ROW.fullmatch(row[1])])
    if not lines:
        raise PhonoprimeError(f"{path} holds no transcript. Write one `id text` line for each.")
    split = _choose_splitter([line for _, line in lines])
    transcripts: dict[str, str] = {}
    for number, line in lines:
        try:
            name, text = split(line)
            name = _clean_id(name)
            _require_new(name, transcripts)
        except ValueError as error:
            raise PhonoprimeError(f"{path}:{number}: {error}") from None
        transcripts[name] = text.strip()
    return transcripts


def write_transcripts(path: Path, transcripts: Mapping[str, str]) -> None:
    """Write one line each, with a tab after the id, since ids may hold spaces."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for name, text in transcripts.items():
            file.write(f"{_clean_id(name)}\t{' '.join(text.split())}\n")


def _clean_id(name: str) -> str:
    # Ids are often file names, which macOS stores decomposed.
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _require_new(name: str, transcripts: Mapping[str, str]) -> None:
    if not name:
        raise ValueError("the line has no id. Start it with the utterance's id.")
    if name in transcripts:
        raise ValueError(
            f"the id {name[:80]!r} appears a second time. Start each line with an id of its own; "
            "if ids hold spaces, put a tab after every id."
        )


def _below_header(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    for index, (_, line) in enumerate(lines[:HEADER_WITHIN_LINES]):
        if HEADER.fullmatch(line):
            return lines[index + 1 :]
    return lines


def _choose_splitter(lines: list[str]) -> Callable[[str], tuple[str, str]]:
    """A separator counts only if every line has it: on some lines alone it is part of the text."""
    if JSON_START.match(lines[0]):
        return _split_json
    if all("\t" in line for line in lines):
        return partial(_split_once, separator="\t")
    for delimiter in ";,":
        if all(delimiter in line.split(maxsplit=1)[0] for line in lines):
            return partial(_split_cells, delimiter=delimiter)
    return _split_once


def _split_once(line: str, separator: str | None = None) -> tuple[str, str]:
    name, *text = line.split(separator, 1)
    return name, "".join(text)


def _split_cells(line: str, delimiter: str) -> tuple[str, str]:
    try:
        name, *cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"{error}. Separate the id from the text with a tab.") from None
    return name, delimiter.join(cells).rstrip(delimiter)


def _split_json(line: str) -> tuple[str, str]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    match row:
        case {"file": str(file), "text": str(text)}:
            # Windows paths take either slash. Encoding replaces any lone surrogate.
            return PureWindowsPath(file).stem, text.encode(errors="replace").decode()
    raise ValueError(
        'expected one JSON object on each line, with "file" and "text", '
        "as `transcribe --format json` writes."
    )

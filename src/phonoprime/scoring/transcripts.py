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

ID_TITLES = ("id", "uttid", "utteranceid", "utt", "utterance", "key", "file", "path", "name")
TEXT_TITLES = ("text", "sentence", "transcript", "transcription", "reference", "hypothesis")
HEADER_WITHIN_LINES = 5
EMPTY_ROW = re.compile(r"\s*|[,;]+")
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"\w+"\s*:|[\[{]$')

Splitter = Callable[[str], tuple[str, str]]  # from a line to its id and text


def read_transcripts(path: Path) -> dict[str, str]:
    """Texts by id, from `id text` lines, a table, or the JSON lines of `transcribe`."""
    lines = [row for row in read_lines(path) if not EMPTY_ROW.fullmatch(row[1])]
    skipped, split = _find_header(lines) or (0, _choose_splitter([line for _, line in lines]))
    if not (lines := lines[skipped:]):
        raise PhonoprimeError(f"{path} holds no transcript. Write one `id text` line for each.")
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


def _find_header(lines: list[tuple[int, str]]) -> tuple[int, Splitter] | None:
    """How many lines the header and any title take, and how to read those below."""
    for count, (_, line) in enumerate(lines[:HEADER_WITHIN_LINES], 1):
        for delimiter in "\t;, ":
            titles = [re.sub(r"[\W_]", "", cell.lower()) for cell in line.split(delimiter)]
            ids = [titles.index(title) for title in ID_TITLES if title in titles]
            texts = [titles.index(title) for title in TEXT_TITLES if title in titles]
            if delimiter == " " and (ids, texts, len(titles)) == ([0], [1], 2):
                return count, _split_at_space
            if delimiter != " " and ids and len(texts) == 1 and not JSON_START.match(line):
                return count, partial(_split_cells, delimiter, len(titles), ids[0], texts[0])
    return None


def _choose_splitter(lines: list[str]) -> Splitter:
    """A separator counts only if every line has it: on some lines alone it is part of the text."""
    if lines and JSON_START.match(lines[0]):
        return _split_json
    if all("\t" in line for line in lines):
        return partial(_split_cells, "\t", 2, 0, 1)
    for delimiter in ";,":
        if all(delimiter in line.split(maxsplit=1)[0] for line in lines):
            return partial(_split_cells, delimiter, 2, 0, 1)
    return _split_at_space


def _split_at_space(line: str) -> tuple[str, str]:
    name, *text = line.split(maxsplit=1)
    return name, "".join(text)


def _split_cells(
    delimiter: str, width: int, id_column: int, text_column: int, line: str
) -> tuple[str, str]:
    if delimiter == "\t":  # Quotes are text here, as in Common Voice's tables.
        cells = line.split(delimiter)
    else:
        try:
            [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True)
        except csv.Error as error:
            raise ValueError(f"bad CSV ({error}). Keep each text, quoted, on one line.") from None
    if any(cell.strip() for cell in cells[width:]):
        raise ValueError(
            f"more than {width} columns. Name them in a header, with `id` and `text` among them; "
            "in CSV, quote any text that holds the separator."
        )
    cells += [""] * width
    return cells[id_column], cells[text_column]


def _split_json(line: str) -> tuple[str, str]:
    try:
        row = json.loads(line)
    except ValueError, RecursionError:
        row = None
    match row:
        case {"file": str(file), "text": str(text)}:
            # Windows paths take either slash. Encoding replaces any lone surrogate.
            return PureWindowsPath(file).stem, text.encode(errors="replace").decode()
    raise ValueError(
        'expected one JSON object on each line, with "file" and "text", '
        "as `transcribe --format json` writes."
    )

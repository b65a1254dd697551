"""Rows of CSV, TSV and xlsx files, as people really save them."""

import csv
import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from phonoprime.corpora.files import AUDIO_SUFFIXES, AudioFinder
from phonoprime.corpora.records import FIELDS, from_record, match_fields
from phonoprime.corpora.utterance import Entry, Problem
from phonoprime.errors import PhonoprimeError
from phonoprime.text.files import read_lines

SEPARATORS = "\t,;|"
HEADER_SEARCH_ROWS = 50
MAX_CELL_LINES = 50
MAX_WORKBOOK_BYTES = 1 << 30
AUDIO_NAME = re.compile(rf"(?:{'|'.join(map(re.escape, AUDIO_SUFFIXES))})\b", re.IGNORECASE)

Row = tuple[str, list[str]]  # its origin and its cells


def has_header(path: Path) -> bool:
    return any(_find_header(rows) for rows, _ in _tables(path))


def read_table(path: Path, finder: AudioFinder) -> Iterator[Entry]:
    """Yield one entry for each row below the header that is not empty."""
    found = False
    for rows, separator in _tables(path):
        if header := _find_header(rows):
            found = True
            yield from _entries(rows, header, separator, finder)
    if not found:
        raise PhonoprimeError(
            f"{path}:1: no header names both an audio and a text column. Add a first row that "
            f"calls one `path` and the other `{'`, `'.join(FIELDS['text'][:3])}` or `transcript`."
        )


def _tables(path: Path) -> Iterable[tuple[Iterator[Row], str]]:
    """Each sheet's rows, with the separator that cut them."""
    return _sheets(path) if path.suffix.lower() == ".xlsx" else [_delimited(path)]


def _find_header(rows: Iterator[Row]) -> list[str] | None:
    first_rows = itertools.islice(rows, HEADER_SEARCH_ROWS)
    return next((cells for _, cells in first_rows if _is_header(cells)), None)


def _is_header(cells: list[str]) -> bool:
    return {"audio", "text"} <= match_fields(cells).keys()


def _entries(
    rows: Iterator[Row], header: list[str], separator: str, finder: AudioFinder
) -> Iterator[Entry]:
    columns = {field: header.index(name) for field, name in match_fields(header).items()}
    last = max(index for index, name in enumerate(header) if name.strip())
    for origin, cells in rows:
        if not "".join(cells).strip() or cells == header:
            continue
        if separator and "".join(cells[len(header) :]).strip():
            if columns["text"] != last:
                message = f"it has more cells than the header; quote text that holds {separator!r}"
                yield Problem("malformed entry", origin, message, dropped=True)
                continue
            cells = [*cells[:last], separator.join(cells[last:])]
        record = {field: cells[index] for field, index in columns.items() if index < len(cells)}
        yield from_record(record, finder, origin)


def _delimited(path: Path) -> tuple[Iterator[Row], str]:
    head = [line for _, line in itertools.islice(read_lines(path), HEADER_SEARCH_ROWS)]
    separator = next((s for line in head for s in SEPARATORS if _is_header(_cells(line, s))), "\t")
    records = _join_quoted_lines(read_lines(path), separator)
    return ((f"{path}:{number}", _cells(line, separator)) for number, line in records), separator


def _cells(line: str, separator: str) -> list[str]:
    # Common Voice quotes nothing and its sentences hold unmatched quotes, so tabs always split.
    if separator == "\t":
        return [_unquote(cell) for cell in line.split("\t")]
    padded = f'{separator} "' in line
    try:
        return next(
            csv.reader([line], delimiter=separator, skipinitialspace=padded, strict=True), []
        )
    except csv.Error:
        return [_unquote(cell) for cell in line.split(separator)]


def _unquote(cell: str) -> str:
    return cell[1:-1] if re.fullmatch(r'"[^"]*"', cell) else cell


def _join_quoted_lines(
    lines: Iterable[tuple[int, str]], separator: str
) -> Iterator[tuple[int, str]]:
    """Join the lines of a quoted cell; a line that names audio always starts a row of its own."""
    open_quote = re.compile(rf'(?:^|{re.escape(separator)})"(?:[^"]|"")*+$')
    pending: list[tuple[int, str]] = []
    for number, line in lines:
        if pending and (AUDIO_NAME.search(line) or len(pending) > MAX_CELL_LINES):
            yield from pending
            pending = []
        pending.append((number, line))
        joined = " ".join(text for _, text in pending)
        if not open_quote.search(joined):
            yield pending[0][0], joined
            pending = []
    yield from pending


def _sheets(path: Path) -> Iterator[tuple[Iterator[Row], str]]:
    import openpyxl  # slow to import, and seldom needed

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise PhonoprimeError(f"{path} unpacks to more than the limit of 1 GiB. Save it as CSV")
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
        sheets = [list(_sheet_rows(path, sheet)) for sheet in workbook.worksheets]
        workbook.close()
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise PhonoprimeError(
            f"{path} is not a readable workbook. Save it again as xlsx"
        ) from error
    return ((iter(rows), "") for rows in sheets)


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(cell is not None for cell in row):
            yield f"{path}[{sheet.title}]:{number}", ["" if c is None else str(c) for c in row]

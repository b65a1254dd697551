"""Manifests with one JSON object a line: NeMo's, Hugging Face's and lhotse's."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from phonoprime.corpora import lhotse
from phonoprime.corpora.files import AudioFinder
from phonoprime.corpora.records import from_record, match_fields
from phonoprime.corpora.utterance import Entry, Problem
from phonoprime.errors import PhonoprimeError
from phonoprime.text.files import bare_suffix, read_lines

NAME = "JSONL manifest"
SUFFIXES = (".jsonl", ".json", ".ndjson", ".manifest")
PROBED_LINES = 5


def matches(path: Path) -> bool:
    if bare_suffix(path) not in SUFFIXES:
        return False
    if "supervisions" in path.name and _sibling(path, "cuts").exists():
        return False  # the cuts hold the same supervisions
    return any(
        {"audio", "text"} <= match_fields(row).keys() or {"supervisions", "recording_id"} & {*row}
        for _, row in itertools.islice(_rows(path), PROBED_LINES)
    )


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    finder = AudioFinder(path.parent)
    recordings: dict[str, Any] = {}
    for origin, row in _rows(path):
        try:
            if "supervisions" in row:
                yield from lhotse.from_cut(row, finder, origin)
            elif "recording_id" in row and "audio" not in match_fields(row):
                recordings = recordings or _recordings_beside(path)
                yield lhotse.from_supervision(row, recordings[row["recording_id"]], finder, origin)
            elif row:
                record = {field: row[name] for field, name in match_fields(row).items()}
                yield from_record(record, finder, origin)
            else:
                yield Problem("malformed entry", origin, "it is not a JSON object", dropped=True)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            message = f"it is not a plain lhotse cut or supervision ({error!r})"
            yield Problem("malformed entry", origin, message, dropped=True)


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """A line that holds no JSON object gives an empty one."""
    for number, line in read_lines(path):
        if line.strip():
            try:
                row = json.loads(line)
            except ValueError, RecursionError:
                row = None
            yield f"{path}:{number}", row if isinstance(row, dict) else {}


def _sibling(supervisions: Path, kind: str) -> Path:
    return supervisions.with_name(supervisions.name.replace("supervisions", kind))


def _recordings_beside(path: Path) -> dict[str, Any]:
    file = _sibling(path, "recordings")
    if file == path or not file.exists():
        raise PhonoprimeError(
            f"{path} holds lhotse supervisions. Put their recordings beside it, under the same "
            "name with `recordings` in place of `supervisions`."
        )
    return {row.get("id", ""): row for _, row in _rows(file)}

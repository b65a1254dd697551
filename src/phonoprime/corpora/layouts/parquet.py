"""Hugging Face Parquet files, whose audio is embedded or named by path."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phonoprime.corpora.files import AudioFinder
from phonoprime.corpora.records import from_record, match_fields
from phonoprime.corpora.utterance import Entry
from phonoprime.errors import PhonoprimeError
from phonoprime.storage import write_bytes

NAME = "Parquet"
BATCH_ROWS = 32
MAX_ROW_GROUP_BYTES = 4 * 2**30


def matches(path: Path) -> bool:
    if path.suffix.lower() != ".parquet":
        return False
    with _open(path) as file:
        return {"audio", "text"} <= match_fields(file.schema_arrow.names).keys()


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    finder = AudioFinder(path.parent)
    with _open(path) as file:
        groups = (file.metadata.row_group(index) for index in range(file.num_row_groups))
        if any(group.total_byte_size > MAX_ROW_GROUP_BYTES for group in groups):
            raise PhonoprimeError(f"{path} has a row group over 4 GiB. Save it in smaller groups.")
        columns = match_fields(file.schema_arrow.names)
        if "audio" in file.schema_arrow.names:
            columns["audio"] = "audio"  # a `path` beside it names a file on someone else's disk
        batches = file.iter_batches(BATCH_ROWS, columns=list(columns.values()))
        for number, row in enumerate((r for batch in batches for r in batch.to_pylist()), 1):
            record = {field: row[name] for field, name in columns.items()}
            yield from_record(
                _unpacked(record, f"{path.stem}-{number}"), finder, f"{path}:{number}"
            )


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    import pyarrow.parquet  # slow to import, and seldom needed

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            yield file
    except pyarrow.ArrowException as error:
        raise PhonoprimeError(f"{path} is not a whole Parquet file. Download it again.") from error


def _unpacked(record: dict[str, Any], default_id: str) -> dict[str, Any]:
    """Give embedded audio a file of its own, since training reads clips in random order."""
    audio = record["audio"] if isinstance(record["audio"], dict) else {"bytes": record["audio"]}
    if not isinstance(content := audio.get("bytes"), bytes):
        return record
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    file = cache.absolute() / "phonoprime" / "audio" / hashlib.sha256(content).hexdigest()
    if not file.is_file():
        write_bytes(file, content)
    name = record.get("id") or Path(audio.get("path") or default_id).stem
    # Times in such a row say where the clip was cut from; it is already cut.
    return record | {"id": name, "audio": file, "start": None, "end": None}

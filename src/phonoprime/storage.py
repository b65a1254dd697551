"""Content digests, and writes that leave a whole file or none."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

DIGEST_LENGTH = 16


def digest(values: Iterable[Any]) -> str:
    """Hash JSON-like values one by one, so that a corpus need not be held as one string."""
    hasher = hashlib.sha256()
    encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode
    for value in values:
        hasher.update(encode(value).encode() + b"\n")
    return hasher.hexdigest()[:DIGEST_LENGTH]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` only once it is whole and on disk."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")  # runs may share a cache
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())

"""A tool's readings on disk. SQLite keeps the file whole through kills and concurrent runs."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from phonoprime.errors import PhonoprimeError
from phonoprime.text.g2p.tool import Reading, Tool

READINGS_VERSION = 1  # raise it when a change to our own code changes any tool's readings


class Cache:
    def __init__(self, folder: Path, tool: Tool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256(f"{READINGS_VERSION} {tool.identity()}".encode()).hexdigest()
        self._path = folder / f"g2p-{digest[:16]}.sqlite"

    def find(self, pieces: Iterable[str]) -> dict[str, Reading]:
        query = "SELECT phonemes, unreadable FROM readings WHERE piece = ?"
        with self._transaction() as database:
            rows = ((piece, database.execute(query, (piece,)).fetchone()) for piece in pieces)
            return {piece: Reading(*row) for piece, row in rows if row}

    def store(self, readings: Mapping[str, Reading]) -> None:
        rows = ((piece, read.phonemes, read.unreadable) for piece, read in readings.items())
        with self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO readings VALUES (?, ?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=600)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS readings "
                    "(piece TEXT PRIMARY KEY, phonemes TEXT, unreadable TEXT)"
                )
                database.execute("BEGIN IMMEDIATE")
                yield database
        except sqlite3.Error as error:
            raise PhonoprimeError(
                f"cannot use the G2P cache {self._path}: {error}. "
                "Free some disk space, or delete that file, and run again."
            ) from None

"""Common Voice: full releases with their splits, and deltas without."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from phonoprime.corpora.files import AudioFinder, children
from phonoprime.corpora.tables import read_table
from phonoprime.corpora.utterance import Entry, Problem, Utterance

NAME = "Common Voice"
SPLITS = ("train", "dev", "test")
POOLS = ("validated", "other")


def matches(path: Path) -> bool:
    names = children(path)
    return "clips" in names and any(f"{table}.tsv" in names for table in (*SPLITS, *POOLS))


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    finder, files = AudioFinder(path), children(path)

    def rows(table: str, split: str) -> list[Entry]:
        file = files.get(f"{table}.tsv")
        entries = read_table(file, finder) if file and file.stat().st_size else ()
        return [replace(e, split=split) if isinstance(e, Utterance) else e for e in entries]

    given = {split: rows(split, split) for split in SPLITS}
    for entries in given.values():
        yield from entries
    if given["train"]:
        return
    taken = {e.id for entries in given.values() for e in entries if isinstance(e, Utterance)}
    for pool in POOLS:
        entries = rows(pool, "")
        yield from (e for e in entries if not (isinstance(e, Utterance) and e.id in taken))
        taken |= {entry.id for entry in entries if isinstance(entry, Utterance)}
        if pool == "other" and entries:
            message = f"the corpus has no train.tsv, so these {len(entries)} clips are used too"
            yield Problem("unvalidated clips", f"{files['other.tsv']}:1", message)

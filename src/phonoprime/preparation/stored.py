"""Keep the prepared corpus on disk, memory-mapped, so that processes share one copy of it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any, overload

import pyarrow as pa

from phonoprime.corpora.utterance import Utterance
from phonoprime.preparation import Prepared
from phonoprime.preparation.pairs import Pair, Pairs
from phonoprime.storage import file_digest, replacing

ROWS_PER_BATCH = 10_000
PAIR = pa.schema({"text": pa.string(), "phonemes": pa.string()})
_NOT_TEXT = {"start": pa.float64(), "end": pa.float64(), "seconds": pa.float64()}
_NOT_TEXT |= {"channel": pa.int64(), "audio": pa.binary(), "id": pa.binary(), "origin": pa.binary()}
UTTERANCE = pa.schema({f.name: _NOT_TEXT.get(f.name, pa.string()) for f in fields(Utterance)})
_FROM_FILE_NAMES = ("audio", "id", "origin")  # bytes, as those need not be valid Unicode


class Rows[Row](Sequence[Row]):
    """An Arrow file's rows, each made from the named columns when it is asked for."""

    def __init__(self, path: Path, names: list[str], make: Callable[..., Row]) -> None:
        self.path, self.names, self.make = path, names, make
        self.table = pa.ipc.open_file(pa.memory_map(str(path))).read_all().select(names)
        self.columns = self.table.columns

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.path, self.names, self.make)

    def __len__(self) -> int:
        return self.table.num_rows

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        return self.make(*(column[index].as_py() for column in self.columns))

    def __iter__(self) -> Iterator[Row]:
        for batch in self.table.to_batches():
            yield from map(
                self.make, *(column.to_pylist() for column in batch.columns), strict=True
            )


def on_disk(data: Prepared, cache: Path) -> Prepared:
    """The same data, less its findings, with the parts that grow with the corpus in `cache`."""
    train = _write(cache, UTTERANCE, map(_utterance_row, data.train))
    sentences = _write(cache, PAIR, data.sentences)
    return replace(
        data,
        train=Rows(train, UTTERANCE.names, _utterance),
        sentences=Rows(sentences, PAIR.names, _pair),
        problems=[],
    )


def pairs_of(utterances: Sequence[Utterance]) -> Pairs:
    if isinstance(utterances, Rows):
        return Rows(utterances.path, PAIR.names, _pair)
    return [_pair(utterance.text, utterance.phonemes) for utterance in utterances]


def _write(cache: Path, schema: pa.Schema, rows: Iterable[Sequence[Any]]) -> Path:
    cache.mkdir(parents=True, exist_ok=True)
    remaining, unnamed = iter(rows), cache / f".{os.getpid()}.arrow"
    with (
        replacing(unnamed) as draft,
        draft.open("wb") as file,
        pa.ipc.new_file(file, schema) as out,
    ):
        while batch := list(islice(remaining, ROWS_PER_BATCH)):
            out.write(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
    path = cache / f"corpus-{file_digest(unnamed)}.arrow"
    if path.exists():  # another run may have it mapped
        unnamed.unlink()
    else:
        unnamed.rename(path)
    return path


def _pair(text: str, phonemes: str | None) -> Pair:
    return text, phonemes or ""


def _utterance_row(utterance: Utterance) -> list[Any]:
    values = {name: getattr(utterance, name) for name in UTTERANCE.names}
    return [os.fsencode(v) if name in _FROM_FILE_NAMES else v for name, v in values.items()]


def _utterance(*row: Any) -> Utterance:
    values = dict(zip(UTTERANCE.names, row, strict=True))
    values |= {name: os.fsdecode(values[name]) for name in _FROM_FILE_NAMES}
    values["audio"] = Path(values["audio"])
    return Utterance(**values)

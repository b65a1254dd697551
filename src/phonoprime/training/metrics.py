"""A stage's metrics, as JSON lines and for TensorBoard."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from torch.utils.tensorboard import SummaryWriter

from phonoprime.training import ranks

METRICS_FILE = "metrics.jsonl"

Record = dict[str, Any]


class Metrics:
    def __init__(self, file: IO[str] | None = None, board: SummaryWriter | None = None) -> None:
        self.file, self.board = file, board
        self.records: list[Record] = []

    def log(self, step: int, **values: float | None) -> None:
        known = {name: value for name, value in values.items() if value is not None}
        self.records.append({"step": step, **known})
        if self.file is None or self.board is None:
            return
        print(json.dumps(self.records[-1]), file=self.file, flush=True)
        for name, value in known.items():
            self.board.add_scalar(name, value, step)


@contextmanager
def open_metrics(folder: Path, earlier: list[Record]) -> Iterator[Metrics]:
    """Start both logs anew from a checkpoint's records, so that no step appears twice."""
    if ranks.rank():  # only the first process writes
        yield Metrics()
        return
    for events in folder.glob("events.out.tfevents.*"):
        events.unlink()
    with (folder / METRICS_FILE).open("w") as file, SummaryWriter(str(folder)) as board:
        metrics = Metrics(file, board)
        for record in earlier:
            metrics.log(**record)
        yield metrics


def read_metrics(folder: Path) -> list[Record]:
    return [json.loads(line) for line in (folder / METRICS_FILE).read_text().splitlines()]

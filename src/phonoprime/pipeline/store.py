"""Finished stages, stored by what they were made from."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from phonoprime.progress import note
from phonoprime.storage import digest, file_digest, read_json, write_json
from phonoprime.training import ranks
from phonoprime.training.checkpoints import remove_checkpoints
from phonoprime.training.task import DevScore

WEIGHTS_FILE = "weights.safetensors"
RECORD_FILE = "stage.json"


@dataclass(frozen=True)
class Trained:
    name: str
    folder: Path
    weights_digest: str
    dev_error: float | None

    @property
    def weights(self) -> Path:
        return self.folder / WEIGHTS_FILE


class StageStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.newly_trained: list[str] = []
        folder.mkdir(parents=True, exist_ok=True)

    def get(
        self, name: str, recipe: dict[str, Any], train: Callable[[Path], DevScore | None]
    ) -> Trained:
        """Return the stage made by `recipe`; `train` makes it, in a folder that survives a kill."""
        folder = self.folder / f"{name}-{ranks.once(lambda: digest([recipe]))}"
        # Runs may share a store, and then the second waits for the first one's result.
        with ranks.held_by_first(FileLock(self.folder / f".{folder.name}.lock")):
            if ranks.once(folder.exists):
                note(f"{name}: already trained")
            else:
                self._make(folder, recipe, train)
                self.newly_trained.append(name)
            ranks.once(lambda: remove_checkpoints(folder))
        record = ranks.once(lambda: read_json(folder / RECORD_FILE))
        return Trained(name, folder, record["weights_digest"], record["dev_error"])

    def _make(
        self, folder: Path, recipe: dict[str, Any], train: Callable[[Path], DevScore | None]
    ) -> None:
        partial = folder.with_name(f"{folder.name}.partial")
        ranks.once(lambda: _reopen(partial))
        started = time.monotonic()
        score = train(partial)
        record = {
            "recipe": recipe,
            "dev_error": score.error if score else None,
            "seconds_since_last_start": round(time.monotonic() - started, 1),
        }
        ranks.once(lambda: _publish(partial, folder, record))


def _reopen(partial: Path) -> None:
    partial.mkdir(exist_ok=True)
    for leftover in partial.glob(".*"):  # of a write that was killed
        leftover.unlink()


def _publish(partial: Path, folder: Path, record: dict[str, Any]) -> None:
    weights_digest = file_digest(partial / WEIGHTS_FILE)
    write_json(partial / RECORD_FILE, record | {"weights_digest": weights_digest})
    partial.rename(folder)

"""The folder that a job works in: its lock, and the finished model."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from phonoprime.errors import PhonoprimeError
from phonoprime.models.folder import Description, load_model, read_manifest
from phonoprime.progress import note


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model"

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self.folder.is_file():
            raise PhonoprimeError(f"{self.folder} is a file. Give --out a folder.")
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise PhonoprimeError(
                f"another process is working in {self.folder}. Wait for it, or give another --out."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def holds(self, description: Description) -> bool:
        """Whether the finished model is this very one, and whole."""
        try:
            if read_manifest(self.model).description != description:
                return False
            load_model(self.model)
        except PhonoprimeError:
            return False
        return True

    @contextmanager
    def publishing_model(self) -> Iterator[Path]:
        """Yield an empty folder, which becomes the model. An earlier model is set aside."""
        draft = self.folder / ".model.draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        if self.model.exists():
            places = (self.folder / "earlier-models" / str(number) for number in count(1))
            place = next(place for place in places if not place.exists())
            place.parent.mkdir(exist_ok=True)
            self.model.rename(place)
            note(f"The earlier model is now in {place}")
        draft.rename(self.model)

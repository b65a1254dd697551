"""Find the recordings that a command names, and write their transcripts without losing any file."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from phonoprime.corpora.files import AUDIO_SUFFIXES, walk
from phonoprime.errors import PhonoprimeError
from phonoprime.storage import write_text

STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Recording:
    path: Path
    name: Path  # what its output is called, before the format's suffix


def find_recordings(paths: Sequence[Path]) -> list[Recording]:
    """A folder gives all the audio and video below it, named by their places in it."""
    recordings = []
    for path in paths:
        if not path.is_dir():
            recordings.append(
                Recording(path, Path("stdin" if path == STANDARD_INPUT else path.stem))
            )
            continue
        found = list(walk(path, AUDIO_SUFFIXES))
        if not found:
            raise PhonoprimeError(f"{path} holds no audio or video file. Check the path.")
        recordings += [Recording(file, file.relative_to(path).with_suffix("")) for file in found]
    return list(dict.fromkeys(recordings))


class Outputs:
    """Overwrites nothing: a name that is taken gets a number, as in talk-2.srt."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder, self.suffix = folder, suffix
        self.used: set[Path] = set()
        folder.mkdir(parents=True, exist_ok=True)

    def write(self, recording: Recording, content: str) -> Path:
        tails = chain([""], (f"-{number}" for number in count(2)))
        paths = (self.folder / f"{recording.name}{tail}{self.suffix}" for tail in tails)
        path = next(path for path in paths if self._is_free(path, content))
        write_text(path, content)
        self.used.add(path)
        return path

    def _is_free(self, path: Path, content: str) -> bool:
        """An earlier call's file with the very same content need not be written twice."""
        if not path.exists():
            return True
        return path not in self.used and path.is_file() and path.read_bytes() == content.encode()

"""One chapter of LibriSpeech: `SPEAKER-CHAPTER.trans.txt` beside its audio."""

from collections.abc import Iterator
from pathlib import Path

from phonoprime.corpora.files import AudioFinder, children
from phonoprime.corpora.keyed_lines import read_keyed_lines
from phonoprime.corpora.utterance import Entry, Utterance

NAME = "LibriSpeech"


def matches(path: Path) -> bool:
    return bool(_transcripts(path))


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    finder = AudioFinder(path)
    for transcript in _transcripts(path):
        for key, text, origin in read_keyed_lines(transcript):
            yield Utterance(key, finder.find(f"{key}.flac"), text, key.split("-")[0], origin=origin)


def _transcripts(path: Path) -> list[Path]:
    return [file for name, file in children(path).items() if name.endswith(".trans.txt")]

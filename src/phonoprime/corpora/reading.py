"""Recognise the layout of a speech corpus and read it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

from phonoprime.corpora.files import children, split_of_file, split_of_folder
from phonoprime.corpora.layouts import (
    aishell,
    common_voice,
    csj,
    jsonl,
    kaldi,
    librispeech,
    ljspeech,
    parquet,
    side_by_side,
    table,
)
from phonoprime.corpora.utterance import Entry, Problem, Utterance
from phonoprime.errors import PhonoprimeError

FOLDER_LAYOUTS = (common_voice, aishell, csj, kaldi, librispeech)
FILE_LAYOUTS = (table, ljspeech, jsonl, parquet)
MAX_DEPTH = 5

Source = tuple[ModuleType, Path]


@dataclass(frozen=True)
class Corpus:
    layout: str
    utterances: list[Utterance]
    problems: list[Problem]


def read_corpus(path: Path, tier: str | None = None) -> Corpus:
    """Read transcripts as written, with unique ids and the given splits. Opens no audio."""
    if not path.exists():
        raise PhonoprimeError(f"the speech {path} does not exist. Check the path.")
    sources = list(_find_sources(path, MAX_DEPTH)) or [_last_resort(path)]
    if len(sources) > 1 and any(layout is common_voice for layout, _ in sources):
        found = ", ".join(str(source) for _, source in sources[:5])
        raise PhonoprimeError(f"{path} holds several corpora ({found}). Point at one of them.")
    entries = list(_read_sources(path, sources, tier))
    utterances = [entry for entry in entries if isinstance(entry, Utterance)]
    problems = [entry for entry in entries if isinstance(entry, Problem)]
    layouts = " and ".join(dict.fromkeys(layout.NAME for layout, _ in sources))
    return Corpus(layouts, _with_unique_ids(utterances), problems)


def _find_sources(path: Path, depth: int) -> Iterator[Source]:
    for layout in FOLDER_LAYOUTS if path.is_dir() else FILE_LAYOUTS:
        if layout.matches(path):
            yield layout, path
            return
    if depth:
        for child in children(path).values():
            yield from _find_sources(child, depth - 1)


def _last_resort(path: Path) -> Source:
    if side_by_side.matches(path):
        return side_by_side, path
    for file in (path, *children(path).values()):
        if file.suffix.lower() in table.SUFFIXES:
            return table, file  # its reader says what the header lacks
    raise PhonoprimeError(
        f"{path} is in no layout that can be read. Give a Common Voice, Kaldi, LibriSpeech, "
        "LJSpeech, AISHELL-1, CSJ or Hugging Face folder; a CSV, TSV, xlsx, JSONL or Parquet file "
        "with an audio and a text column; or audio beside .txt, .eaf, .TextGrid, .srt or .vtt."
    )


def _read_sources(root: Path, sources: list[Source], tier: str | None) -> Iterator[Entry]:
    named = {path: _split_by_name(root, path) for _, path in sources}
    has_train = "train" in named.values()
    for layout, path in sources:
        if has_train and not named[path]:
            # Beside train.csv, an all.csv would bring the test set into training.
            yield Problem("unused file", f"{path}:1", "its name gives no split, unlike the others")
            continue
        for entry in layout.read(path, tier):
            if isinstance(entry, Utterance) and not entry.split:
                split = named[path] or _split_by_folders(root, entry.audio.parent)
                yield replace(entry, split=split or _split_of_root(root))
            else:
                yield entry


def _split_by_name(root: Path, source: Path) -> str:
    if source.is_file():
        return split_of_file(source) or _split_by_folders(root, source.parent)
    return _split_by_folders(root, source)


def _split_by_folders(root: Path, folder: Path) -> str:
    parts = folder.relative_to(root).parts if folder.is_relative_to(root) else ()
    return next(filter(None, map(split_of_folder, reversed(parts))), "")


def _split_of_root(root: Path) -> str:
    return split_of_folder((root.parent if root.is_file() else root).absolute().name)


def _with_unique_ids(utterances: list[Utterance]) -> list[Utterance]:
    """Ids key the transcript files, so they may neither repeat nor hold spaces."""
    taken: Counter[str] = Counter()
    unique = []
    for utterance in utterances:
        name = stem = "_".join(utterance.id.split())
        while name in taken:
            taken[stem] += 1
            name = f"{stem}~{taken[stem]}"
        taken[name] = 1
        unique.append(replace(utterance, id=name))
    return unique

"""Finding a corpus's files, however their names were written down."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

# In order of preference, for a recording that is kept in several formats.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".sph", ".caf", ".au", ".opus", ".ogg", ".oga", ".mp3"),
    *(".m4a", ".aac", ".wma", ".amr", ".webm", ".mp4", ".mkv", ".mov", ".avi", ".mpg", ".3gp"),
)
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
    **{name: name for name in ("eval1", "eval2", "eval3")},
}


def children(folder: Path) -> dict[str, Path]:
    """The visible entries of a folder by lower-case name, sorted; none for a file."""
    if not folder.is_dir():
        return {}
    names = sorted(entry.name for entry in folder.iterdir())
    return {name.lower(): folder / name for name in names if _is_visible(name)}


def walk(path: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """The visible files with these suffixes at or under a path, sorted, following links."""
    if path.is_file() and path.suffix.lower() in suffixes:
        yield path
    visited = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(filter(_is_visible, subfolders))
        files = (Path(folder, name) for name in sorted(filter(_is_visible, names)))
        yield from (file for file in files if file.suffix.lower() in suffixes)


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$", "__MACOSX"))


def split_of_file(path: Path) -> str:
    """The split that a name such as `train_manifest.json` announces, or ""."""
    words = re.split(r"[^a-z0-9]+", path.name.lower())
    splits = {SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else ""


def split_of_folder(name: str) -> str:
    """The split that a name such as `dev` or `test-clean` announces, or ""."""
    match = re.fullmatch(r"([a-z0-9]+)(?:[-_](clean|other))?(?:[-_]\d+h?)?", name.lower())
    split = SPLIT_WORDS.get(match[1], "") if match else ""
    return f"test-{match[2]}" if match and match[2] and split == "test" else split


class AudioFinder:
    """Resolves the audio paths written in a table, a manifest or an annotation file.

    A path is taken as written if that exists. Otherwise it names the file under the folder whose
    path ends most like it, which covers Windows paths, moved corpora and missing extensions.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_stem: dict[str, list[Path]] | None = None

    def find(self, written: str) -> Path:
        """The file meant, or the path as written if there is no single such file."""
        path = Path(written.strip().replace("\\", "/"))
        # Recipes write paths from their own folder, a level or two above the list.
        above = self._folder.absolute().parents[:2] if len(path.parts) > 1 else ()
        for base in (self._folder, self._folder / "clips", *above):
            if os.path.isfile(base / path):  # noqa: PTH113 (Path.is_file raises on long names)
                return base / path
        return self.search(path) or self._folder / path

    def search(self, path: Path) -> Path | None:
        """The one file under the folder whose path ends most like this one."""
        if self._by_stem is None:
            self._by_stem = {}
            for file in walk(self._folder, AUDIO_SUFFIXES):
                self._by_stem.setdefault(fold(file.stem), []).append(file)
        stem = path.stem if path.suffix.lower() in AUDIO_SUFFIXES else path.name
        candidates = self._by_stem.get(fold(stem), [])
        shared = {file: _shared_folders(file, path) for file in candidates}
        most = max(shared.values(), default=0)
        best = [file for file in candidates if shared[file] == most]
        if len({file.parent for file in best}) != 1 or (not most and self._is_elsewhere(path)):
            return None
        order = (path.suffix.lower(), *AUDIO_SUFFIXES)
        return min(best, key=lambda file: order.index(file.suffix.lower()))

    def _is_elsewhere(self, path: Path) -> bool:
        """Whether the path's own folder is here, so that a namesake in another is not meant."""
        return bool(path.parent.name) and os.path.isdir(self._folder / path.parent.name)  # noqa: PTH112


def _shared_folders(one: Path, other: Path) -> int:
    pairs = zip(reversed(one.parent.parts), reversed(other.parent.parts), strict=False)
    return [*(fold(a) == fold(b) for a, b in pairs), False].index(False)


def fold(name: str) -> str:
    """A name as it compares on any file system."""
    return unicodedata.normalize("NFC", name).casefold()

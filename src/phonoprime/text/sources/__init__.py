"""Sentences from whatever `--text` points at. Each file's format is recognised by itself."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile
from pathlib import Path

from phonoprime.errors import PhonoprimeError
from phonoprime.progress import note
from phonoprime.text.files import bare_suffix, read_lines
from phonoprime.text.languages import Language
from phonoprime.text.sources.bccwj import is_bccwj, read_bccwj
from phonoprime.text.sources.makhzan import read_makhzan
from phonoprime.text.sources.plain import read_plain
from phonoprime.text.sources.sentence import Sentence

__all__ = ["Sentence", "read_sentences"]

_SUFFIXES_IN_FOLDERS = {".txt", ".text", ".xml", ".tsv", ""}
_ABOUT_THE_CORPUS = {"readme", "license", "licence", "copying"}
# Read as plain text, their markup would be trained on; the binary ones have no lines at all.
_NOT_PLAIN = {".csv", ".json", ".jsonl", ".html", ".htm", ".rtf", ".srt", ".vtt"}
_NOT_PLAIN |= {".doc", ".docx", ".odt", ".pdf", ".xlsx", ".parquet", ".zip", ".tar", ".bz2", ".xz"}


def read_sentences(
    paths: Sequence[Path], language: Language, most: int | None = None
) -> Iterator[Sentence]:
    """Stream the sentences of files and folders, in an order that depends only on their names.

    Beyond `most`, an evenly spaced sample is taken: a corpus's files are often sorted by topic.
    """
    if most is None or (total := sum(1 for _ in _read_all(paths, language))) <= most:
        return _read_all(paths, language)
    note(f"Taking {most:,} of the text's {total:,} sentences (data.max_sentences).")
    numbered = enumerate(_read_all(paths, language))
    return (sentence for number, sentence in numbered if number * most % total < most)


def _read_all(paths: Sequence[Path], language: Language) -> Iterator[Sentence]:
    for path in paths:
        for file in _text_files(path) if path.is_dir() else [path]:
            yield from _read_file(file, language)


def _read_file(path: Path, language: Language) -> Iterator[Sentence]:
    suffix = bare_suffix(path)
    if suffix in _NOT_PLAIN:
        raise _not_plain(path)
    rest = dropwhile(lambda line: not line[1].strip(), read_lines(path))
    if not (first := next(rest, None)):
        return iter(())
    lines = chain([first], rest)
    if is_bccwj(first[1]):
        return read_bccwj(path, lines)
    if suffix == ".xml":
        return read_makhzan(path, lines, language)
    if suffix == ".tsv" and "\t" in first[1]:
        raise _not_plain(path)
    return read_plain(path, lines)


def _text_files(folder: Path) -> Iterator[Path]:
    found = 0
    others = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(filter(_is_content, folders))
        for path in (Path(parent, name) for name in sorted(filter(_is_content, names))):
            if bare_suffix(path) in _SUFFIXES_IN_FOLDERS:
                found += 1
                yield path
            else:
                others.append(path)
    if not found:
        raise PhonoprimeError(f"{folder} holds no .txt, .xml or .gz file. Give a folder of text.")
    if others:
        note(
            f"{folder}: passed over {len(others):,} file(s), such as {others[0]}. "
            "To use one, save it as plain text (.txt)."
        )


def _is_content(name: str) -> bool:
    stem = name.split(".")[0].lower()  # empty for a hidden file
    return stem not in ("", "__macosx", *_ABOUT_THE_CORPUS)


def _not_plain(path: Path) -> PhonoprimeError:
    return PhonoprimeError(
        f"{path} is not plain text. Unpack it, or export its sentences to a UTF-8 .txt file."
    )

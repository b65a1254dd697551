"""A user's lexicon or letter table: each line is a spelling and its phonemes."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from phonoprime.errors import PhonoprimeError
from phonoprime.progress import note
from phonoprime.text.files import read_lines
from phonoprime.text.g2p.tool import MAX_WORD_CHARACTERS, WORD_BOUNDARY
from phonoprime.text.languages import Language
from phonoprime.text.normalize import normalize

_HEADER = re.compile(
    r"\W*(word|letter|grapheme|spelling|character|orth\w*)s?\W+(phon\w*|pron\w*|ipa|sound|reading)",
    re.IGNORECASE,
)
_IGNORED = re.compile(r'[\s,;"]*$|#|;;;|<\w+>|\[\w+\]|!SIL')  # blanks, comments, noise words
_VARIANT_NUMBER = re.compile(r"\(\d+\)$")
_PROBABILITIES = re.compile(r"^(\d+\.\d+\s+)+")


class Lexicon:
    def __init__(self, path: Path, language: Language) -> None:
        self.entries = _read_entries(path, language)
        lengths = [len(spelling) for spelling in self.entries]
        self._longest = max(lengths)
        self._initials = {spelling[0] for spelling in self.entries}
        short = sum(length <= 2 for length in lengths)
        self.is_letter_table = language.spaced and 1 in lengths and 2 * short >= len(lengths)

    def segment(self, text: str) -> list[str]:
        """Cut text into the longest entries, from the left, and the runs between them."""
        pieces = []
        position = run_start = 0
        while position < len(text):
            if entry := self._entry_at(text, position):
                pieces += [text[run_start:position], entry]
                run_start = position + len(entry)
            position += len(entry) or 1
        return [piece for piece in (*pieces, text[run_start:]) if piece]

    def _entry_at(self, text: str, position: int) -> str:
        if text[position] not in self._initials:
            return ""
        entry = text[position : position + self._longest]
        while entry and entry not in self.entries:
            entry = entry[:-1]
        return entry


def _read_entries(path: Path, language: Language) -> dict[str, str]:
    """Normalised spellings with their first pronunciation."""
    exact: dict[str, str] = {}
    loose: dict[str, str] = {}  # "'em" or "-ing", which must not hide the entry of "em" or "ing"
    unusable = []
    for number, written, said in _read_rows(path):
        written = _VARIANT_NUMBER.sub("", written)
        spelling = "'" if written in ("'", "’") else normalize(written, language)
        phonemes = _PROBABILITIES.sub("", said).split()
        if WORD_BOUNDARY in phonemes or (not phonemes and len(spelling) > 2):
            raise PhonoprimeError(
                f"{path}:{number}: give {written!r} its phonemes, separated by spaces; "
                f"{WORD_BOUNDARY} is not a phoneme."
            )
        if not 0 < len(spelling) <= MAX_WORD_CHARACTERS or " " in spelling:
            unusable.append(number)
        else:
            entries = exact if len(spelling) == len(written) else loose
            entries.setdefault(spelling, " ".join(phonemes))
    if unusable:
        note(f"{path}:{unusable[0]}: not a single word, so left out ({len(unusable)} such lines)")
    entries = loose | exact
    _check(path, entries, language)
    return entries


def _check(path: Path, entries: dict[str, str], language: Language) -> None:
    if not entries:
        raise PhonoprimeError(f"{path} has no entries. Write a word, a tab and phonemes a line.")
    long_words = [said for spelling, said in entries.items() if len(spelling) > 4]
    unsplit = [said for said in long_words if " " not in said and len(said) > 3]
    if language.spaced and 2 * len(unsplit) > len(long_words):
        raise PhonoprimeError(
            f"{path}: pronunciations such as {unsplit[0]!r} would each be one phoneme. "
            "Put spaces between the phonemes."
        )


def _read_rows(path: Path) -> Iterator[tuple[int, str, str]]:
    lines = [(number, line) for number, line in read_lines(path) if not _IGNORED.match(line)]
    header = next((i for i, (_, line) in enumerate(lines[:10]) if _HEADER.match(line)), -1)
    lines = lines[header + 1 :]
    separator = next(
        (mark for mark in "\t;," if 2 * sum(mark in line for _, line in lines) > len(lines)), None
    )
    for number, line in lines:
        # Quotes are stress marks in X-SAMPA, so only spreadsheet formats treat them as quoting.
        if separator in (";", ",") and len(line) < csv.field_size_limit():
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            fields = line.split(separator)
        if len(fields) < 2:
            raise PhonoprimeError(
                f"{path}:{number}: expected a word, then {separator or ' '!r}, then its "
                "phonemes. Start a title or a comment with #."
            )
        yield number, fields[0].strip(), " ".join(fields[1:]).strip()

"""The Corpus of Spontaneous Japanese: word tables in `MORPH/SDB/`, and audio in `WAV/`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from phonoprime.corpora.csj_tags import resolve_tags
from phonoprime.corpora.files import walk
from phonoprime.corpora.records import span_id
from phonoprime.corpora.utterance import Entry, Problem, Utterance
from phonoprime.errors import PhonoprimeError
from phonoprime.text.files import read_lines
from phonoprime.text.kana import kana_to_phonemes

NAME = "CSJ"
TEST_TALKS = {
    "eval1": "A01M0110 A01M0137 A01M0097 A04M0123 A04M0121 "
    "A04M0051 A03M0156 A03M0112 A03M0106 A05M0011",
    "eval2": "A01M0056 A03F0072 A02M0012 A03M0016 A06M0064 "
    "A06F0135 A01F0034 A01F0063 A01F0001 A01M0141",
    "eval3": "S00M0112 S00F0066 S00M0213 S00F0019 S00M0079 "
    "S01F0105 S00F0152 S00M0070 S00M0008 S00F0148",
}
SPLIT_OF_TALK = {talk: name for name, talks in TEST_TALKS.items() for talk in talks.split()}
TALKS_OF_TEST_SPEAKERS = {"S05M0613", "R00M0187", "D01M0019", "D04M0056", "D02M0028", "D03M0017"}
MAX_GAP_SECONDS = 0.5
LONG_ENOUGH_SECONDS = 10.0
PLACE, SURFACE, PRONUNCIATION = 3, 5, 10
_PLACE = re.compile(r"\d+ (\d+\.\d+)-(\d+\.\d+) ([LR]):")


@dataclass
class _Segment:
    channel: str
    start: float
    end: float
    origin: str
    surface: str = ""
    kana: str = ""


def matches(path: Path) -> bool:
    return _root(path) is not None


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    """Pointing at `WAV/core` trains on that part alone; the test talks come from both parts."""
    root = _root(path) or path
    part = path.absolute().name if path.absolute().name in ("core", "noncore") else None
    recordings = {file.stem: file for file in walk(root / "WAV", [".wav"])}
    for table in walk(root / "MORPH" / "SDB", [".sdb"]):
        talk = table.name.split(".")[0].split("-")[0]
        split = SPLIT_OF_TALK.get(talk, "train")
        if split == "train" and part not in (None, table.parent.name):
            continue
        if talk in TALKS_OF_TEST_SPEAKERS:
            yield Problem("test speaker", f"{table}:1", "a test talk has this speaker; not used")
            continue
        for segment in _join(_read_segments(table)):
            name = f"{talk}-{segment.channel}" if talk.startswith("D") else talk
            audio = recordings.get(name, root / "WAV" / table.parent.name / f"{name}.wav")
            yield _entry(segment, audio, split)


def _root(path: Path) -> Path | None:
    folder = path.absolute()
    inside = folder.name in ("WAV", "MORPH", "SDB", "core", "noncore")
    candidates = (path, *folder.parents[:3]) if inside else (path,)
    return next((root for root in candidates if (root / "MORPH" / "SDB").is_dir()), None)


def _read_segments(table: Path) -> list[_Segment]:
    segments: dict[str, _Segment] = {}
    for number, line in read_lines(table, "cp932"):
        if not line.strip():
            continue
        cells = line.split("\t")
        place = _PLACE.match(cells[PLACE]) if len(cells) > PRONUNCIATION else None
        if not place:
            raise PhonoprimeError(f"{table}:{number}: not a row of an SDB table. Copy it again.")
        new = _Segment(place[3], float(place[1]), float(place[2]), f"{table}:{number}")
        segment = segments.setdefault(place[0], new)
        segment.surface += cells[SURFACE]
        segment.kana += cells[PRONUNCIATION]
    spoken = (segment for segment in segments.values() if resolve_tags(segment.surface).strip())
    return sorted(spoken, key=lambda segment: (segment.channel, segment.start))


def _join(segments: list[_Segment]) -> list[_Segment]:
    runs: list[_Segment] = []
    for segment in segments:
        if runs and _continues(run := runs[-1], segment):
            surface, kana = run.surface + segment.surface, run.kana + segment.kana
            runs[-1] = replace(run, end=segment.end, surface=surface, kana=kana)
        else:
            runs.append(segment)
    return runs


def _continues(run: _Segment, segment: _Segment) -> bool:
    return (
        run.channel == segment.channel
        and round(segment.start - run.end, 3) <= MAX_GAP_SECONDS
        and round(run.end - run.start, 3) <= LONG_ENOUGH_SECONDS
    )


def _entry(segment: _Segment, audio: Path, split: str) -> Entry:
    text, kana = resolve_tags(segment.surface), resolve_tags(segment.kana)
    if "×" in text + kana:
        return Problem("masked speech", segment.origin, "the corpus hides words here; not used")
    return Utterance(
        id=span_id(audio, segment.start),
        audio=audio,
        text=text,
        speaker=audio.stem,
        start=segment.start,
        end=segment.end,
        phonemes=kana_to_phonemes(kana),
        origin=segment.origin,
        split=split,
    )

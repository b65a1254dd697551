"""A corpus as named splits of utterances that have a transcript and an audio file."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from phonoprime.corpora.marks import without_marks
from phonoprime.corpora.reading import read_corpus
from phonoprime.corpora.utterance import Entry, Problem, Utterance
from phonoprime.preparation.splits import Splits, carve
from phonoprime.text.languages import Language
from phonoprime.text.normalize import normalize

MAX_TRANSCRIPT_CHARACTERS = 100_000


@dataclass(frozen=True)
class Speech:
    """Utterances are normalised here; `written` keeps each one's own transcript, by id."""

    path: Path
    layout: str
    splits: Splits
    written: dict[str, str]
    problems: list[Problem]
    carved: tuple[str, ...] = ()

    @property
    def tests(self) -> Splits:
        return {name: split for name, split in sorted(self.splits.items()) if is_test(name)}

    @property
    def held_out_transcripts(self) -> Iterator[str]:
        for split in (self.splits.get("dev", []), *self.tests.values()):
            yield from (self.written[utterance.id] for utterance in split)

    @property
    def everything(self) -> list[Utterance]:
        return [utterance for split in self.splits.values() for utterance in split]


def is_test(split: str) -> bool:
    return split not in ("", "train", "dev")


def read_speech(path: Path, language: Language, tier: str | None) -> Speech:
    """Group a corpus by the splits that it gives; "" holds the utterances that have none."""
    corpus = read_corpus(path, tier)
    problems = list(corpus.problems)
    splits: Splits = {}
    for utterance in sift(_normalised(corpus.utterances, language), problems):
        splits.setdefault(utterance.split, []).append(utterance)
    written = {utterance.id: without_marks(utterance.text) for utterance in corpus.utterances}
    return Speech(path, corpus.layout, splits, written, problems)


def with_held_out_sets(speech: Speech, need_dev: bool = True, need_test: bool = True) -> Speech:
    """Carve out what is lacking: dev and test from a single set, or else just dev.

    Neither set depends on whether the other is needed, so that evaluation finds it again.
    """
    splits = dict(speech.splits)
    if list(splits) == ["dev"]:
        splits = {"": splits["dev"]}  # such as LibriSpeech's dev-clean, a common first trial
    names = [] if "dev" in splits else ["dev"] if speech.tests else ["test", "dev"]
    pool = splits.pop("train", []) + splits.pop("", [])
    carved = carve(pool, names) if names else {}
    if not need_dev:
        carved.pop("dev", None)
    # Only what is named as train gets its test set back: nobody would evaluate on that.
    if not need_test and "train" in speech.splits:
        carved.pop("test", None)
    held_out = {u.id for split in carved.values() for u in split}
    # A given train split stays as it is; unassigned speech gives way to the given sets too.
    protected = carved if "train" in speech.splits else carved | splits
    sentences = {u.text for split in protected.values() for u in split}
    rest = [utterance for utterance in pool if utterance.id not in held_out]
    message = "its sentence is in dev or test, so it is not trained on"
    repeats = [Problem("held-out sentence", u.origin, message) for u in rest if u.text in sentences]
    train = [utterance for utterance in rest if utterance.text not in sentences]
    splits = {"train": train, **splits, **{name: split for name, split in carved.items() if split}}
    return replace(speech, splits=splits, problems=speech.problems + repeats, carved=tuple(carved))


def sift(entries: Iterable[Entry], problems: list[Problem]) -> list[Utterance]:
    """Return the utterances among the entries, and add the rest to `problems`."""
    utterances = []
    for entry in entries:
        if isinstance(entry, Utterance):
            utterances.append(entry)
        else:
            problems.append(entry)
    return utterances


def _normalised(utterances: Iterable[Utterance], language: Language) -> Iterator[Entry]:
    for utterance in utterances:
        origin = utterance.origin
        if not os.path.isfile(utterance.audio):  # noqa: PTH113 (Path.is_file raises on long names)
            yield Problem("missing audio", origin, f"{utterance.audio} is not there", dropped=True)
        elif len(utterance.text) > MAX_TRANSCRIPT_CHARACTERS:
            message = (
                f"the transcript is over the limit of {MAX_TRANSCRIPT_CHARACTERS:,} characters"
            )
            yield Problem("transcript too long", origin, message, dropped=True)
        elif text := normalize(spoken := without_marks(utterance.text), language):
            yield replace(utterance, text=text)
        elif spoken != utterance.text:
            yield Problem("no speech", origin, "it only marks a noise or unclear speech; not used")
        else:
            yield Problem("empty transcript", origin, "the transcript has no words", dropped=True)

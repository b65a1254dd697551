"""Recognise the layout of a speech corpus and read it."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from phonoprime.corpora.layouts import common_voice
from phonoprime.corpora.utterance import Problem, Utterance
from phonoprime.errors import PhonoprimeError


@dataclass(frozen=True)
class Corpus:
    layout: str
    utterances: list[Utterance]
    problems: list[Problem]


def read_corpus(path: Path, tier: str | None = None) -> Corpus:
    if not common_voice.matches(path):
        raise PhonoprimeError(f"{path} is not a Common Voice folder")
    entries = list(common_voice.read(path, tier))
    utterances = [entry for entry in entries if isinstance(entry, Utterance)]
    problems = [entry for entry in entries if isinstance(entry, Problem)]
    return Corpus(common_voice.NAME, _with_unique_ids(utterances), problems)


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

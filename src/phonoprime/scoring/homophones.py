"""The paper's error analysis: which substitutions keep the sound and miss the spelling."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from phonoprime.errors import PhonoprimeError
from phonoprime.scoring.readings import Reader, Span, choose_reader
from phonoprime.text.g2p import G2P
from phonoprime.text.languages import Language

EXAMPLES_OF_EACH_KIND = 10
UTTERANCES_AT_ONCE = 50_000


class Kind(StrEnum):
    """How close a substitution sounds, closest first."""

    HOMOPHONE = "homophone"
    NEAR_HOMOPHONE = "near-homophone"  # differs in tone alone
    SEMANTIC_DRIFT = "semantic-drift"


@dataclass(frozen=True)
class Example:
    """A run of adjacent substitutions, of the kind of its least faithful one."""

    kind: Kind
    reference: str
    reference_reading: str
    hypothesis: str
    hypothesis_reading: str
    count: int


@dataclass(frozen=True)
class Homophones:
    """Shares of the substitutions in which both sides have a reading; `note` explains a None."""

    scorable: int = 0
    share: float | None = None
    share_with_tones: float | None = None
    note: str | None = None
    examples: list[Example] = field(default_factory=list)
    # By utterance, the places of the scored reference units that gave way to a homophone.
    places: dict[int, list[int]] = field(default_factory=dict)

    def describe(self, examples_of_each_kind: int) -> str:
        if self.share is None:
            return f"homophone share: none ({self.note})"
        lines = [f"homophone share: {self.share:.1f}% of {self.scorable:,} scorable substitutions"]
        if self.share_with_tones is not None:
            lines[0] += f" ({self.share_with_tones:.1f}% with tones)"
        lines += [
            f"  {example.kind:<15} {example.reference} [{example.reference_reading}] -> "
            f"{example.hypothesis} [{example.hypothesis_reading}] x{example.count}"
            for example in self.commonest(examples_of_each_kind)
        ]
        return "\n".join(lines)

    def commonest(self, of_each_kind: int) -> list[Example]:
        return [
            example
            for kind in Kind
            for example in [e for e in self.examples if e.kind is kind][:of_each_kind]
        ]


def find_homophones(
    pairs: Sequence[tuple[int, str, str]], language: Language, g2p: G2P | None = None
) -> Homophones:
    """Class the substitutions of (utterance index, reference, hypothesis) triples."""
    reader = choose_reader(language, g2p)
    counts = _Counts(reader)
    try:
        for start in range(0, len(pairs), UTTERANCES_AT_ONCE):
            runs = list(_runs(pairs[start : start + UTTERANCES_AT_ONCE], reader))
            readings = reader.read([span for run in runs for span in (run.said, run.heard)])
            for run, said, heard in zip(runs, readings[::2], readings[1::2], strict=True):
                counts.add(run, said, heard)
    except PhonoprimeError as error:  # The error rate stands without a G2P tool.
        return Homophones(note=str(error))
    return counts.summary()


class _Run(NamedTuple):
    utterance: int
    said: Span
    heard: Span


def _runs(pairs: Sequence[tuple[int, str, str]], reader: Reader) -> Iterator[_Run]:
    for index, reference, hypothesis in pairs:
        said, heard = reader.split(reference), reader.split(hypothesis)
        for tag, start, end, other_start, other_end in Levenshtein.opcodes(said, heard).as_list():
            if tag == "replace":
                yield _Run(index, Span(said, start, end), Span(heard, other_start, other_end))


class _Counts:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.spaced = reader, reader.language.spaced
        self.toned = False
        self.kinds: Counter[Kind] = Counter()
        self.runs: Counter[tuple[Kind, str, str, str, str]] = Counter()
        self.places: dict[int, list[int]] = {}

    def add(self, run: _Run, said: list[str], heard: list[str]) -> None:
        kinds = list(map(self._classify, said, heard, strict=True))
        for index, kind in enumerate(kinds, run.said.start):
            if kind:
                self.kinds[kind] += 1
            if kind in (Kind.HOMOPHONE, Kind.NEAR_HOMOPHONE):
                places = self.reader.scored_places(run.said.whole, index)
                self.places.setdefault(run.utterance, []).extend(places)
        if None not in kinds:
            worst = next(kind for kind in reversed(Kind) if kind in kinds)
            self.runs[worst, *self._quote(run.said, said), *self._quote(run.heard, heard)] += 1

    def summary(self) -> Homophones:
        scorable = self.kinds.total()
        if not scorable:
            return Homophones(note="no substitution has a reading on both sides")
        exact, near = self.kinds[Kind.HOMOPHONE], self.kinds[Kind.NEAR_HOMOPHONE]
        examples = []
        for kind in Kind:
            runs = Counter({run: count for run, count in self.runs.items() if run[0] is kind})
            examples += [Example(*run, n) for run, n in runs.most_common(EXAMPLES_OF_EACH_KIND)]
        return Homophones(
            scorable=scorable,
            share=100 * (exact + near) / scorable,
            share_with_tones=100 * exact / scorable if self.toned else None,
            examples=examples,
            places=self.places,
        )

    def _classify(self, said: str, heard: str) -> Kind | None:
        if not (said and heard):
            return None
        toneless = self._toneless(said) == self._toneless(heard)
        if said == heard:
            return Kind.HOMOPHONE
        return Kind.NEAR_HOMOPHONE if toneless else Kind.SEMANTIC_DRIFT

    def _toneless(self, reading: str) -> str:
        """A syllable without the digit that ends it in pinyin and its like."""
        if self.spaced or not reading[-1].isdigit():
            return reading
        self.toned = True
        return reading[:-1]

    def _quote(self, span: Span, readings: list[str]) -> tuple[str, str]:
        glue, reading_glue = (" ", " | ") if self.spaced else ("", " ")
        return glue.join(span.units), reading_glue.join(readings)

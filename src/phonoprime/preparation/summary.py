"""What preparation found, in numbers and in words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from phonoprime.corpora.utterance import Problem, Utterance
from phonoprime.preparation.sentences import TextCounts


@dataclass(frozen=True)
class SplitSize:
    utterances: int
    hours: float
    speakers: int

    @classmethod
    def of(cls, utterances: Sequence[Utterance]) -> SplitSize:
        hours = sum(utterance.seconds for utterance in utterances) / 3600
        return cls(len(utterances), hours, len({u.speaker for u in utterances} - {""}))


@dataclass(frozen=True)
class Summary:
    layout: str
    g2p: str
    splits: dict[str, SplitSize]
    carved: tuple[str, ...]  # the splits that the corpus did not give
    dropped: int
    sentences: int
    text: TextCounts
    unreadable_in_text: dict[str, int]  # character: the number of sentences that hold it

    def lines(self) -> Iterator[str]:
        yield f"Speech: {self.layout}; phonemes from {self.g2p}"
        for name, size in self.splits.items():
            speakers = f", {size.speakers:,} speaker(s)" if size.speakers else ""
            carved = " (carved out of the corpus)" if name in self.carved else ""
            amount = f"{size.utterances:,} utterance(s), {size.hours:.2f} h"
            yield f"  {name}: {amount}{speakers}{carved}"
        text = self.text
        if text.read:
            yield f"Text: {self.sentences:,} sentences kept, of {text.read:,} read"
            yield f"  {text.held_out:,} removed as dev or test text; {text.duplicates:,} repeats"
        if text.cut or text.lost:
            yield (
                f"  {text.cut + text.lost:,} unreadable or overlong: {text.cut:,} gave "
                f"{text.clauses:,} clauses, {text.lost:,} gave nothing"
            )


def describe_problems(problems: Iterable[Problem], examples: int) -> Iterator[str]:
    """Count the problems by kind, those that cost an utterance first, each with examples."""
    groups: dict[str, list[Problem]] = {}
    for problem in sorted(problems, key=lambda problem: not problem.dropped):
        groups.setdefault(problem.kind, []).append(problem)
    for kind, group in groups.items():
        dropped = sum(problem.dropped for problem in group)
        yield f"{kind}: {len(group):,}" + (f" ({dropped:,} left out)" if dropped else "")
        yield from (f"  {problem}" for problem in group[:examples])

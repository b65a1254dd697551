"""Everything that `phonoprime check` reports."""

import bisect
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from phonoprime.config.data import DataSettings
from phonoprime.corpora.utterance import Utterance
from phonoprime.preparation import Prepared, examine
from phonoprime.preparation.estimate import Estimate, estimate
from phonoprime.preparation.homophones import Homophony, measure_homophony
from phonoprime.preparation.sentences import MAX_LISTED_PROBLEMS
from phonoprime.preparation.summary import SplitSize, describe_problems
from phonoprime.text.g2p import load_g2p

HISTOGRAM_SECONDS = (0, 1, 2, 4, 6, 8, 10, 15, 20, 30)
BAR_WIDTH = 40
EXAMPLES_OF_A_PROBLEM = 10
LISTED_CHARACTERS = 20
FINDINGS = f"Findings (--json lists them; in the text, up to {MAX_LISTED_PROBLEMS:,} of a kind)"


@dataclass(frozen=True)
class Survey:
    prepared: Prepared
    total: SplitSize
    histogram: dict[str, int]
    homophones: Homophony | None
    estimate: Estimate

    def as_dict(self) -> dict[str, Any]:
        return {
            **asdict(self.total),
            "language": self.prepared.language.tag,
            **asdict(self.prepared.summary),
            "histogram": self.histogram,
            "homophones": self.homophones and asdict(self.homophones),
            "estimate": asdict(self.estimate),
            "problems": [asdict(problem) for problem in self.prepared.problems],
            "refusal": self.prepared.refusal,
        }

    def describe(self) -> str:
        problems = list(describe_problems(self.prepared.problems, EXAMPLES_OF_A_PROBLEM))
        sections = (
            [*self.prepared.summary.lines(), *self._unreadable_lines()],
            list(self._histogram_lines()),
            [*self._homophone_lines(), self._estimate_line()],
            [FINDINGS, *problems] if problems else ["No problems."],
        )
        return "\n\n".join("\n".join(lines) for lines in sections)

    def _unreadable_lines(self) -> Iterator[str]:
        if counts := self.prepared.summary.unreadable_in_text:
            commonest = itertools.islice(counts.items(), LISTED_CHARACTERS)
            yield "  G2P cannot read: " + ", ".join(f"{c!r} ({n:,})" for c, n in commonest)

    def _histogram_lines(self) -> Iterator[str]:
        yield "Lengths"
        tallest = max(1, *self.histogram.values())
        for label, count in self.histogram.items():
            yield f"  {label:>8} {count:>7,} {'#' * round(BAR_WIDTH * count / tallest)}".rstrip()

    def _homophone_lines(self) -> Iterator[str]:
        if found := self.homophones:
            examples = ", ".join("/".join(group) for group in found.examples)
            yield (
                f"Homophones: {found.vocabulary_share:.1f}% of {found.vocabulary:,} distinct "
                f"{found.unit}" + (f", such as {examples}" if examples else "")
            )
            yield (
                f"  Spelling by sound alone gets {found.misspelled_share:.1f}% of running "
                f"{found.unit} wrong; the higher this is, the more P2G should help."
            )

    def _estimate_line(self) -> str:
        minutes, disk = self.estimate.minutes, max(self.estimate.disk_gigabytes, 0.1)
        return (
            f"Training with the cpu preset on two cores needs about {minutes:,.0f} min, "
            f"{self.estimate.memory_gigabytes:.0f} GB of memory and {disk:.1f} GB of disk."
        )


def survey(data: DataSettings) -> Survey:
    prepared = examine(data)
    utterances = [*prepared.train, *prepared.dev, *itertools.chain(*prepared.tests.values())]
    texts = itertools.chain((u.text for u in prepared.train), (t for t, _ in prepared.sentences))
    homophones = None
    if prepared.g2p_name != "letters":  # they say nothing about sound
        g2p = load_g2p(prepared.language, data.g2p, data.lexicon)
        homophones = measure_homophony(texts, prepared.language, g2p)
    text_phonemes = sum(phonemes.count(" ") + 1 for _, phonemes in prepared.sentences)
    cost = estimate(SplitSize.of(prepared.train).hours, len(prepared.sentences), text_phonemes)
    return Survey(prepared, SplitSize.of(utterances), _histogram(utterances), homophones, cost)


def _histogram(utterances: list[Utterance]) -> dict[str, int]:
    labels = [f"{low}-{high} s" for low, high in itertools.pairwise(HISTOGRAM_SECONDS)]
    labels.append(f"{HISTOGRAM_SECONDS[-1]}+ s")
    counts = Counter(bisect.bisect(HISTOGRAM_SECONDS, u.seconds) - 1 for u in utterances)
    return {label: counts[index] for index, label in enumerate(labels)}

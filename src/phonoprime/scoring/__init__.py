"""Error rates, their uncertainty, and what kind of errors they are."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from phonoprime.errors import PhonoprimeError
from phonoprime.scoring.homophones import Homophones, find_homophones
from phonoprime.scoring.metrics import UNIT_NAMES, error_rate, require_units, units
from phonoprime.scoring.statistics import Tally, interval
from phonoprime.text.g2p import G2P
from phonoprime.text.languages import Language
from phonoprime.text.normalize import normalize as normalize_text

__all__ = ["Score", "error_rate", "require_same_ids", "score"]

EXAMPLES_DESCRIBED = 3


@dataclass(frozen=True, eq=False)
class Score:
    """One system on one test set. `ids` is sorted; the texts, as scored, are in its order."""

    metric: str
    ids: list[str]
    references: list[str]
    hypotheses: list[str]
    tally: Tally
    substitutions: int
    deletions: int
    insertions: int
    homophones: Homophones

    @property
    def error_rate(self) -> float:
        return self.tally.rate

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def reference_units(self) -> int:
        return int(self.tally.lengths.sum())

    def as_dict(self) -> dict[str, Any]:
        """The JSON object of `score` and `evaluate`. Rates and shares are percentages."""
        return {
            "metric": self.metric,
            "error_rate": self.error_rate,
            "interval": list(interval([self.tally])),
            "errors": self.errors,
            "reference_units": self.reference_units,
            "utterances": len(self.ids),
            "substitutions": self.substitutions,
            "deletions": self.deletions,
            "insertions": self.insertions,
            "scorable_substitutions": self.homophones.scorable,
            "homophone_share": self.homophones.share,
            "homophone_share_with_tones": self.homophones.share_with_tones,
            "homophone_note": self.homophones.note,
            "examples": [asdict(example) for example in self.homophones.examples],
        }

    def describe(self) -> str:
        low, high = interval([self.tally])
        return "\n".join(
            [
                f"{self.metric.upper()} {self.error_rate:.2f}% "
                f"(95% interval {low:.2f} to {high:.2f})",
                f"errors: {self.errors:,} in {self.reference_units:,} {UNIT_NAMES[self.metric]}; "
                f"utterances: {len(self.ids):,}",
                f"substitutions: {self.substitutions:,}; deletions: {self.deletions:,}; "
                f"insertions: {self.insertions:,}",
                self.homophones.describe(EXAMPLES_DESCRIBED),
            ]
        )


def score(
    references: Mapping[str, str],
    hypotheses: Mapping[str, str],
    language: Language,
    normalize: bool = True,
    g2p: G2P | None = None,
) -> Score:
    """Score texts that have the same ids. `g2p` replaces the language's default readings."""
    require_same_ids(references, hypotheses)
    ids = sorted(references)
    said, heard = [references[name] for name in ids], [hypotheses[name] for name in ids]
    if normalize:
        said, heard = _normalized(said, heard, language)
    tally, edits = _count_edits(said, heard, language.metric)
    require_units(int(tally.lengths.sum()), language.metric)
    wrong = [(index, said[index], heard[index]) for index in tally.errors.nonzero()[0].tolist()]
    return Score(
        metric=language.metric,
        ids=ids,
        references=said,
        hypotheses=heard,
        tally=tally,
        substitutions=edits["replace"],
        deletions=edits["delete"],
        insertions=edits["insert"],
        homophones=find_homophones(wrong, language, g2p),
    )


def require_same_ids(
    references: Mapping[str, str],
    hypotheses: Mapping[str, str],
    references_name: str = "the references",
    hypotheses_name: str = "the hypotheses",
) -> None:
    """Refuse unmatched ids: a rate over the utterances that happen to match would mislead."""
    problems = []
    if missing := [name for name in references if name not in hypotheses]:
        problems.append(
            f"missing from {hypotheses_name}: {_some_ids(missing)} of {references_name}. "
            "Where nothing was recognised, write the id alone on its line."
        )
    if extra := [name for name in hypotheses if name not in references]:
        problems.append(
            f"missing from {references_name}: {_some_ids(extra)} of {hypotheses_name}. "
            "Give both the same ids, each at the start of its line."
        )
    if problems:
        raise PhonoprimeError("\n".join(problems))


def _some_ids(ids: list[str]) -> str:
    shown = ", ".join(repr(name[:80]) for name in ids[:3]) + (", ..." if len(ids) > 3 else "")
    return f"{len(ids):,} {'id' if len(ids) == 1 else 'ids'} ({shown})"


def _normalized(
    references: list[str], hypotheses: list[str], language: Language
) -> tuple[list[str], list[str]]:
    said = [normalize_text(text, language) for text in references]
    heard = [
        clean if hypothesis == reference else normalize_text(hypothesis, language)
        for reference, hypothesis, clean in zip(references, hypotheses, said, strict=True)
    ]
    return said, heard


def _count_edits(
    references: list[str], hypotheses: list[str], metric: str
) -> tuple[Tally, Counter[str]]:
    errors, lengths = [], []
    kinds: list[str] = []
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        expected = units(reference, metric)
        edits = []
        if hypothesis != reference:
            edits = Levenshtein.editops(expected, units(hypothesis, metric)).as_list()
            kinds.extend(edit[0] for edit in edits)
        errors.append(len(edits))
        lengths.append(len(expected))
    return Tally(np.array(errors, np.int64), np.array(lengths, np.int64)), Counter(kinds)

"""Scored results, arranged as in the paper: a row a system, a column a test and training size."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from phonoprime.errors import PhonoprimeError
from phonoprime.scoring import Score, score
from phonoprime.scoring.statistics import Comparison, Tally, interval, mean_rate, paired_test
from phonoprime.text.g2p import G2P
from phonoprime.text.languages import Language

AVERAGED_TESTS = ("eval1", "eval2", "eval3")  # CSJ's, whose mean the paper reports
AVERAGE = "avg"
COUNTS = (
    "errors",
    "reference_units",
    "utterances",
    "substitutions",
    "deletions",
    "insertions",
    "scorable_substitutions",
)


@dataclass(frozen=True)
class Result:
    """What one system, trained on `hours` of speech, heard in one test; `decoding` is g or p+g."""

    system: str
    decoding: str
    test: str
    hours: float
    references: Mapping[str, str]
    hypotheses: Mapping[str, str]


@dataclass(frozen=True)
class Curve:
    """The dev error of one stage during its training."""

    name: str
    steps: list[int]
    dev_errors: list[float]


@dataclass(frozen=True)
class Row:
    system: str
    decoding: str


@dataclass(frozen=True)
class Column:
    hours: float
    test: str

    @property
    def label(self) -> str:
        return f"{self.test}, {round(self.hours, 2):g} h" if self.hours else self.test


@dataclass(frozen=True, eq=False)
class Cell:
    """One score, or the average of several tests."""

    row: Row
    column: Column
    scores: list[Score]

    @property
    def tallies(self) -> list[Tally]:
        return [part.tally for part in self.scores]

    @cached_property
    def figures(self) -> dict[str, Any]:
        """The keys of `Score.as_dict`. An average pools the counts and shares of its tests."""
        parts = [part.as_dict() for part in self.scores]
        if len(parts) == 1:
            return parts[0]
        share = _pooled(parts, "homophone_share")
        return {
            "metric": parts[0]["metric"],
            "error_rate": mean_rate(self.tallies),
            "interval": list(interval(self.tallies)),
            **{key: sum(part[key] for part in parts) for key in COUNTS},
            "homophone_share": share,
            "homophone_share_with_tones": _pooled(parts, "homophone_share_with_tones"),
            "homophone_note": parts[0]["homophone_note"] if share is None else None,
            "examples": [],
        }

    @property
    def error_rate(self) -> float:
        return self.figures["error_rate"]


class Results:
    """Scores every result once; the tables and the page are views of this."""

    def __init__(self, results: Sequence[Result], language: Language, g2p: G2P | None) -> None:
        if not results:
            raise PhonoprimeError("there is no result to report. Give a test set to score.")
        self.language = language
        self.cells = _scored(results, language, g2p)
        self.cells += _averages(self.cells)
        self.rows = list(dict.fromkeys(cell.row for cell in self.cells))
        self.columns: dict[Column, dict[Row, Cell]] = {}
        for cell in sorted(self.cells, key=lambda cell: cell.column.hours):
            self.columns.setdefault(cell.column, {})[cell.row] = cell
        self.comparisons = {cell: self._against_best(cell) for cell in self.cells}

    def best(self, column: Column) -> Cell:
        return min(self.columns[column].values(), key=lambda cell: cell.error_rate)

    def rank(self, cell: Cell) -> int:
        """1 for the best of a column, 2 for the second, else 0. Rates that print alike tie."""
        rivals = self.columns[cell.column].values()
        rank = 1 + sum(round(rival.error_rate, 1) < round(cell.error_rate, 1) for rival in rivals)
        return rank if rank <= 2 and len(rivals) > 1 else 0

    def as_rows(self) -> list[dict[str, Any]]:
        """The contents of results.json."""
        rows = []
        for cell in self.cells:
            comparison, best = self.comparisons[cell], self.best(cell.column)
            against = asdict(best.row) | asdict(comparison) if comparison else None
            place = asdict(cell.row) | asdict(cell.column)
            rows.append(place | cell.figures | {"against_best": against})
        return rows

    def _against_best(self, cell: Cell) -> Comparison | None:
        best = self.best(cell.column)
        paired = all(
            ours.ids == theirs.ids and ours.references == theirs.references
            for ours, theirs in zip(cell.scores, best.scores, strict=True)
        )
        return paired_test(cell.tallies, best.tallies) if paired and cell is not best else None


def _scored(results: Sequence[Result], language: Language, g2p: G2P | None) -> list[Cell]:
    cells: dict[tuple[Row, Column], Cell] = {}
    for result in results:
        place = Row(result.system, result.decoding), Column(result.hours, result.test)
        if place in cells:
            raise PhonoprimeError(
                f"{result.system} has two results on {place[1].label}. Give each its own name."
            )
        scored = score(result.references, result.hypotheses, language, g2p=g2p)
        cells[place] = Cell(*place, [scored])
    return list(cells.values())


def _averages(cells: list[Cell]) -> list[Cell]:
    tests: dict[tuple[Row, float], dict[str, Score]] = defaultdict(dict)
    for cell in cells:
        tests[cell.row, cell.column.hours][cell.column.test] = cell.scores[0]
    return [
        Cell(row, Column(hours, AVERAGE), [scores[test] for test in AVERAGED_TESTS])
        for (row, hours), scores in tests.items()
        if scores.keys() >= set(AVERAGED_TESTS) and AVERAGE not in scores
    ]


def _pooled(parts: list[dict[str, Any]], share: str) -> float | None:
    known = [(p[share], p["scorable_substitutions"]) for p in parts if p[share] is not None]
    if not known:
        return None
    return sum(value * count for value, count in known) / sum(count for _, count in known)

"""Geometry of the line charts; the template draws them as SVG."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from phonoprime.report.results import Curve, Results

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """Its first and last ticks are its ends."""

    label: str
    ticks: list[float]
    logarithmic: bool = False

    def fraction(self, value: float) -> float:
        scale = math.log if self.logarithmic else float
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        return (scale(value) - low) / (high - low)


@dataclass(frozen=True)
class Line:
    name: str
    style: int
    points: list[Point]


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    lines: list[Line]


def learning_charts(curves: Sequence[Curve]) -> list[Chart]:
    """One chart a stage, since stages differ in length and in what their errors count."""
    charts = []
    for curve in curves:
        pairs = zip(curve.steps, curve.dev_errors, strict=True)
        if points := [(float(step), error) for step, error in pairs if math.isfinite(error)]:
            x = _from_zero("step", max(step for step, _ in points))
            y = _from_zero("dev error (%)", max(error for _, error in points))
            charts.append(Chart(curve.name, x, y, [Line(curve.name, 0, points)]))
    return charts


def hours_charts(results: Results) -> list[Chart]:
    """One chart for each test that was scored at several training sizes."""
    tests: dict[str, dict[int, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for column, cells in results.columns.items():
        for row, cell in cells.items():
            tests[column.test][results.rows.index(row)].append((column.hours, cell.error_rate))
    charts = []
    for test, series in tests.items():
        points = [point for line in series.values() for point in line]
        hours = sorted({hours for hours, _ in points})
        if len(hours) > 1:
            names = [f"{row.system} ({row.decoding})" for row in results.rows]
            x = Axis("hours of training speech", hours, logarithmic=hours[0] > 0)
            y = _from_zero(f"{results.language.metric.upper()} (%)", max(e for _, e in points))
            charts.append(Chart(test, x, y, [Line(names[i], i, p) for i, p in series.items()]))
    return charts


def _from_zero(label: str, highest: float) -> Axis:
    """At most five round steps that reach the highest value."""
    highest = max(highest, 1)
    power = 10 ** math.floor(math.log10(highest / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= highest)
    return Axis(label, [step * index for index in range(math.ceil(highest / step) + 1)])

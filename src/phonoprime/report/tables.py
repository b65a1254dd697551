"""The paper's Tables II to IV in Markdown and LaTeX."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from phonoprime.report.results import Cell, Results

MISSING = "-"
LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, it would be read as an option of the line break
    "*": "{*}",
}

Entry = tuple[str, int]  # a text and its rank: 1 for the best, 2 for the second, else 0


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[Entry]]
    text_columns: int = 2  # the rest hold numbers


def error_table(results: Results) -> Table:
    metric = results.language.metric.upper()
    return _by_system(
        results,
        f"{metric} (%). The best of each column is bold, the second best underlined.",
        lambda cell: (f"{cell.error_rate:.1f}", results.rank(cell)),
    )


def homophone_table(results: Results) -> Table:
    def entry(cell: Cell) -> Entry:
        share, toned = cell.figures["homophone_share"], cell.figures["homophone_share_with_tones"]
        if share is None:
            return MISSING, 0
        return f"{share:.1f}" + ("" if toned is None else f" ({toned:.1f})"), 0

    caption = "Homophone share of substitutions (%)."
    if any(cell.figures["homophone_share_with_tones"] is not None for cell in results.cells):
        caption += " In brackets, the share whose tones agree too."
    return _by_system(results, caption, entry)


def example_table(results: Results) -> Table:
    rows = [
        [
            cell.row.system,
            cell.row.decoding,
            cell.column.label,
            f"{example.reference} ({example.reference_reading})",
            f"{example.hypothesis} ({example.hypothesis_reading})",
            example.kind,
            str(example.count),
        ]
        for cell in results.cells
        if len(cell.scores) == 1
        for example in cell.scores[0].homophones.commonest(1)
    ]
    return Table(
        "The commonest substitution of each type.",
        ["System", "Decoding", "Test", "Reference", "Prediction", "Type", "Count"],
        [[(text, 0) for text in row] for row in rows],
        text_columns=6,
    )


def as_markdown(table: Table) -> str:
    marks = "{}", "**{}**", "<u>{}</u>"
    rows = [[_escape_markdown(title) for title in table.header]]
    rows += [[marks[rank].format(_escape_markdown(t)) for t, rank in row] for row in table.rows]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    left = table.text_columns
    rows.insert(1, ["-" * w if i < left else "-" * (w - 1) + ":" for i, w in enumerate(widths)])
    padded = [
        [t.ljust(widths[i]) if i < left else t.rjust(widths[i]) for i, t in enumerate(row)]
        for row in rows
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def as_latex(table: Table) -> str:
    """A `table` environment; it needs the booktabs package."""
    marks = "{}", r"\textbf{{{}}}", r"\underline{{{}}}"
    columns = ("l" * table.text_columns).ljust(len(table.header), "r")
    rows = [[marks[rank].format(_escape_latex(t)) for t, rank in row] for row in table.rows]
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_escape_latex(table.caption)}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(_escape_latex, table.header)) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _by_system(results: Results, caption: str, entry: Callable[[Cell], Entry]) -> Table:
    rows = [
        [(row.system, 0), (row.decoding, 0)]
        + [
            entry(cells[row]) if row in cells else (MISSING, 0)
            for cells in results.columns.values()
        ]
        for row in results.rows
    ]
    return Table(caption, ["System", "Decoding", *(c.label for c in results.columns)], rows)


def _escape_markdown(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;")


def _escape_latex(text: str) -> str:
    return re.sub(
        r"[\\~^<>|\[*&%$#_{}]",
        lambda match: LATEX_WORDS.get(match[0], "\\" + match[0]),
        " ".join(text.split()),
    )

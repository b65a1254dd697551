"""Results as tables and as one offline HTML page."""

import json
from collections.abc import Sequence
from pathlib import Path

from phonoprime.report import tables
from phonoprime.report.page import render_page
from phonoprime.report.results import Curve, Result, Results
from phonoprime.text.g2p import G2P
from phonoprime.text.languages import Language

__all__ = ["Curve", "Result", "write_html", "write_results"]


def write_html(
    path: Path,
    results: Sequence[Result],
    language: Language,
    curves: Sequence[Curve] = (),
    g2p: G2P | None = None,
) -> None:
    """Normalise and score the results, and write the page."""
    _write(path, render_page(Results(results, language, g2p), curves))


def write_results(
    folder: Path,
    results: Sequence[Result],
    language: Language,
    curves: Sequence[Curve] = (),
    g2p: G2P | None = None,
) -> str:
    """Write results.json, .md and .tex and report.html; return the Markdown error table."""
    scored = Results(results, language, g2p)
    errors, shares = tables.error_table(scored), tables.homophone_table(scored)
    in_markdown = [table for table in (errors, shares, tables.example_table(scored)) if table.rows]
    markdown = "\n\n".join(f"{t.caption}\n\n{tables.as_markdown(t)}" for t in in_markdown)
    _write(folder / "results.json", json.dumps(scored.as_rows(), ensure_ascii=False, indent=2))
    _write(folder / "results.md", markdown)
    _write(folder / "results.tex", "\n\n".join(map(tables.as_latex, (errors, shares))))
    _write(folder / "report.html", render_page(scored, curves))
    return tables.as_markdown(errors)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")

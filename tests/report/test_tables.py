import json
from dataclasses import replace

import pytest

from phonoprime.errors import PhonoprimeError
from phonoprime.report import write_results
from phonoprime.text.languages import get_language

ZH = get_language("zh")


def rows_in(folder):
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))


def cells(markdown):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines()]


def test_best_and_second_best_are_marked_in_each_column(tmp_path, result):
    results = [result("ctc", 72), result("base", 108), result("base+p2g", 36)]
    results += [result("ctc", 18, hours=50), result("base", 18, hours=50)]
    table = write_results(tmp_path, results, ZH)
    header, _, *rows = cells(table)
    assert header == ["System", "Decoding", "test, 10 h", "test, 50 h"]
    assert rows == [
        ["ctc", "g", "<u>10.0</u>", "**2.5**"],
        ["base", "g", "15.0", "**2.5**"],
        ["base+p2g", "g", "**5.0**", "-"],
    ]
    markdown = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert table in markdown
    assert "至 (zhi4)" in markdown
    latex = (tmp_path / "results.tex").read_text(encoding="utf-8")
    assert r"ctc & g & \underline{10.0} & \textbf{2.5} \\" in latex


def test_json_rows_hold_intervals_and_a_test_against_the_best(tmp_path, result):
    write_results(tmp_path, [result("pf", 72, decoding="p+g"), result("base", 36)], ZH)
    worse, best = rows_in(tmp_path)
    assert [worse[key] for key in ("system", "decoding", "test", "hours", "error_rate")] == [
        *("pf", "p+g", "test", 10, 10)
    ]
    assert worse["interval"][0] < 10 < worse["interval"][1]
    assert (worse["against_best"]["system"], worse["against_best"]["difference"]) == ("base", 5)
    assert worse["against_best"]["p_value"] < 0.001
    assert best["against_best"] is None


def test_systems_scored_on_other_utterances_are_not_paired(tmp_path, result):
    other = replace(result("other", 0), references={"x": "你好"}, hypotheses={"x": "你"})
    write_results(tmp_path, [result("base", 36), other], ZH)
    assert [row["against_best"] for row in rows_in(tmp_path)] == [None, None]


def test_the_average_is_the_mean_of_the_three_rates_whatever_their_sizes(tmp_path, result):
    small = replace(result("base", 0, "eval3"), references={"x": "你好"}, hypotheses={"x": "你"})
    write_results(tmp_path, [result("base", 72, "eval1"), result("base", 0, "eval2"), small], ZH)
    *tests, average = rows_in(tmp_path)
    assert (average["test"], average["error_rate"]) == ("avg", pytest.approx((10 + 0 + 50) / 3))
    assert average["homophone_share"] == 100
    assert average.keys() == tests[0].keys()


def test_names_stay_text_in_markdown_and_latex(tmp_path, result):
    table = write_results(tmp_path, [result(r"a|<b>_\input{x}%", 0, test="50% & more")], ZH)
    assert r"a\|&lt;b>\_\\input{x}%" in table
    latex = (tmp_path / "results.tex").read_text(encoding="utf-8")
    assert r"\_\textbackslash{}input\{x\}\%" in latex
    assert r"50\% \& more" in latex


def test_two_results_for_one_cell_are_refused(tmp_path, result):
    with pytest.raises(PhonoprimeError, match="two results"):
        write_results(tmp_path, [result("base", 1), result("base", 2)], ZH)

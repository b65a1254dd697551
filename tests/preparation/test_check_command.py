import json

import typer
from layouts import write_common_voice, write_lines
from typer.testing import CliRunner

from phonoprime.cli.check import check


def run(*arguments):
    app = typer.Typer()
    app.command()(check)
    return CliRunner().invoke(app, ["--language", "zh", *map(str, arguments)])


def test_json_holds_sizes_homophones_and_costs(tmp_path):
    text = write_lines(tmp_path / "text.txt", ["他在家。", "她再来。", "3个人"])
    result = run("--speech", write_common_voice(tmp_path / "cv", "zh"), "--text", text, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["utterances"], report["speakers"]) == (0, 12, 6)
    assert round(report["hours"] * 3600) == 24
    assert report["histogram"]["2-4 s"] == 12
    assert sorted(report["homophones"]["examples"]) == [["他", "她"], ["在", "再"]]
    assert [problem["origin"] for problem in report["problems"]] == [f"{text}:3"]
    assert report["estimate"]["minutes"] > 0


def test_it_reports_before_it_fails_and_fails_only_if_training_would(tmp_path):
    clips = write_common_voice(tmp_path, "zh") / "clips"
    for number, exit_code in enumerate([0, 1]):
        (clips / f"clip{number}.wav").write_bytes(b"")
        result = run("--speech", tmp_path)
        assert result.exit_code == exit_code
        assert f"train.tsv:{number + 2}: cannot read" in result.stdout
    assert "more than a tenth" in json.loads(run("--speech", tmp_path, "--json").stdout)["refusal"]

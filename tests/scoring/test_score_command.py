import json

import pytest
import typer
from locations import REAL_DATA, needs_real_data
from typer.testing import CliRunner

from phonoprime.cli.score import score
from phonoprime.errors import PhonoprimeError


def run(*arguments):
    app = typer.Typer()
    app.command()(score)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def files(tmp_path):
    (tmp_path / "ref.txt").write_text("a 至关重要。\nb 你好\n", encoding="utf-8")
    (tmp_path / "hyp.txt").write_text("b 你好\na 之关重要\n", encoding="utf-8")
    return tmp_path / "ref.txt", tmp_path / "hyp.txt"


def test_lines_are_matched_by_id(files):
    result = json.loads(run(*files, "--language", "zh", "--json"))
    assert result["metric"] == "cer"
    assert (result["errors"], result["reference_units"], result["utterances"]) == (1, 6, 2)
    assert (result["homophone_share"], result["homophone_share_with_tones"]) == (100, 0)


def test_the_text_for_people_gives_the_rate_and_an_example(files):
    text = run(*files, "--language", "zh", "--no-normalize")
    assert text.startswith("CER 28.57%")
    assert "至 [zhi4] -> 之 [zhi1]" in text


def test_a_truncated_hypothesis_file_is_named(files):
    files[1].write_text("b 你好\n", encoding="utf-8")
    with pytest.raises(PhonoprimeError, match=r"missing from .*hyp\.txt: 1 id \('a'\)"):
        run(*files, "--language", "zh")


@needs_real_data
def test_a_real_recognisers_output_on_aishell():
    pair = (REAL_DATA / "references" / f"aishell-{side}.txt" for side in ("ref", "hyp"))
    result = json.loads(run(*pair, "--language", "zh", "--no-normalize", "--json"))
    assert (result["errors"], result["reference_units"]) == (6_400, 216_758)
    assert result["interval"][0] < result["error_rate"] < result["interval"][1]

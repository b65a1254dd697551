import json
import subprocess
import sys

import pytest
from commands import phonoprime_command

IMPORTS_AFTER = """
import atexit, sys
atexit.register(lambda: print("torch" in sys.modules))
from phonoprime.cli import main
main()
"""


def test_help_check_score_and_g2p_never_import_torch(chord_corpus, tmp_path):
    (lines := tmp_path / "lines.txt").write_text("a 今天\n", encoding="utf-8")
    for arguments in (
        ["--help"],
        ["check", "--speech", chord_corpus, "--language", "zh"],
        ["score", lines, lines, "--language", "zh"],
        ["g2p", lines, "--language", "zh"],
    ):
        done = subprocess.run(
            [sys.executable, "-c", IMPORTS_AFTER, *arguments], capture_output=True
        )
        assert (done.returncode, done.stdout.split()[-1]) == (0, b"False"), done.stderr


def test_train_then_evaluate_then_score(project, tmp_path):
    trained = phonoprime_command("train", *project.flags, "--system", "base+p2g")
    assert (trained.status, trained.out) == (0, f"{project.out / 'model'}\n")
    assert "2 removed as dev or test text" in trained.err

    written, report = tmp_path / "hypotheses.txt", tmp_path / "report.html"
    arguments = ["--speech", project.corpus, "--json", "--hypotheses", written, "--report", report]
    score = json.loads(phonoprime_command("evaluate", project.out / "model", *arguments).out)
    assert (score["metric"], score["utterances"], score["reference_units"]) == ("cer", 3, 14)
    assert score["error_rate"] == pytest.approx(100 * score["errors"] / 14, abs=0.01)
    assert "base+p2g" in report.read_text(encoding="utf-8")
    assert json.loads(phonoprime_command("score", written, written, "--language=zh", "--json").out)


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--speech", "nowhere"], "nowhere"),
        (["--text", "nothing.txt"], "nothing.txt"),
        (["--language", "chinese"], "Did you mean zh"),
        (["--system", "base+pg"], "Did you mean 'base+p2g'"),
        (["--preset", "cpus"], "Did you mean 'cpu'"),
        (["--set", "p2g.epoch=2"], "Did you mean 'p2g.epochs'"),
        (["--set", "p2g.epochs=many"], "p2g.epochs"),
        (["--set", "p2g.epochs"], "key=value"),
        (["--set", "llm.name=not a model"], "give a local folder"),
        (["--set", "encoder.name=not a model"], "give a local folder"),
        (["--hours", "-1"], "greater than 0"),
    ],
)
def test_a_mistake_gets_one_message_before_any_training(project, flags, remedy):
    outcome = phonoprime_command("train", *project.flags, *flags)
    assert (outcome.status, outcome.out) == (1, "")
    assert remedy in outcome.err.partition("error: ")[2]
    assert not (project.out / "stages").exists()


@pytest.mark.parametrize(("key", "name"), [("encoder.name", "llama"), ("llm.name", "xlsr")])
def test_a_backbone_of_the_wrong_kind_is_refused_before_training(project, backbones, key, name):
    outcome = phonoprime_command("train", *project.having({key: backbones / name}).flags)
    assert "cannot use the model" in outcome.err
    assert not (project.out / "stages").exists()

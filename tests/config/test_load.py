from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from locations import ROOT

from phonoprime import PhonoprimeError
from phonoprime.config.load import load_config, parse_assignment, setting_names

DATA = {"data.speech": "speech", "data.language": "zh"}
CLEAN = 'preset = "tiny"\nseed = 4\n[data]\ntext = ["texts/a.txt"]\n[p2g]\nmax_steps = 9\n'


def load(file=None, **overrides):
    return load_config(DATA | overrides, file, lambda compute: "cpu")


def test_flags_win_over_the_file_and_the_file_over_the_preset(tmp_path):
    (file := tmp_path / "run.toml").write_text(CLEAN)
    config = load(file, seed=5)
    assert (config.seed, config.p2g.max_steps, config.encoder.name) == (5, 9, "tiny")
    assert config.data.text == (tmp_path / "texts" / "a.txt",)
    assert config.data.speech == Path("speech")


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("[p2g]", "[P2G]").replace("max_steps", "Max-Steps").replace("tiny", "Tiny"),
        CLEAN.replace('["texts/a.txt"]', r"'texts\a.txt'"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    (tmp_path / "clean.toml").write_text(CLEAN)
    (tmp_path / "saved.toml").write_bytes(content.encode())
    assert load(tmp_path / "saved.toml") == load(tmp_path / "clean.toml")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "iconv"),
        (b"My settings\nseed = 1", "line 1"),
        (b'[data]\ntext = "texts\\new.txt"', "single"),
        (b"hours = 3", "Did you mean 'data.hours'"),
        (b"[finetuning]\nrate = 1", "Did you mean 'finetune.rate'"),
        (b"seed = 1\nSeed = 2", "twice"),
    ],
)
def test_a_faulty_file_is_named_with_the_cause(tmp_path, content, cause):
    (file := tmp_path / "run.toml").write_bytes(content)
    with pytest.raises(PhonoprimeError, match=cause) as error:
        load(file)
    assert "run.toml" in str(error.value)


def test_a_pretrained_llm_gets_gentler_rates():
    assert load(**{"llm.name": "some/llm"}).p2g.rate < load().p2g.rate


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from([*setting_names(), "data", "llm", "p2g.x.y"]),
    st.text("01.-ae[]\"' n", max_size=5),
)
def test_any_assignment_is_taken_or_explained(key, value):
    try:
        config = load(**dict([parse_assignment(f"{key}={value}")]))
    except PhonoprimeError as error:
        assert key.partition(".")[0] in str(error)
    else:
        assert key in setting_names() and config.preset == "cpu"


def test_the_docs_list_every_setting():
    page = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    missing = [name for name in setting_names() if f"{name.rpartition('.')[2]}`" not in page]
    assert not missing

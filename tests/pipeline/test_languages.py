"""The paper's four languages, from their corpora's layouts to a scored model."""

import json

import layouts
import pytest
from commands import phonoprime_command
from locations import REAL_DATA, ROOT, needs_real_data


def chinese(folder):
    article = "\u3000\u3000" + "".join(layouts.SENTENCES["zh"])
    layouts.write_lines(folder / "THUCNews" / "教育" / "1.txt", ["今天的新闻", article])
    # g2pW's model cannot be downloaded in a test.
    speech = layouts.write_aishell(folder / "aishell")
    return "aishell-10h", ["--speech", speech, "--text", folder / "THUCNews", "--g2p", "pinyin"]


def japanese(folder):
    rows = [
        "\t".join({9: "I" if place else "B", 22: surface, 24: kana}.get(c, "") for c in range(25))
        for words in layouts.JAPANESE_WORDS
        for place, (surface, kana) in enumerate(words)
    ]
    text = layouts.write_lines(folder / "BCCWJ" / "OW.txt", rows)
    return "csj-core", [
        "--speech",
        layouts.write_csj(folder / "CSJ") / "WAV" / "core",
        "--text",
        text,
    ]


def tatar(folder):
    pytest.importorskip("phonetisaurus")
    sentences = layouts.SENTENCES["tt"]
    text = layouts.write_lines(folder / "tales.txt", ["---", "title: tales", "---", *sentences])
    words = sorted({word for sentence in sentences for word in sentence.lower().strip(".").split()})
    lexicon = layouts.write_lines(
        folder / "tt.dict", [f"{word}\t{' '.join(word)}" for word in words]
    )
    speech = layouts.write_common_voice(folder / "tt", "tt")
    return "tatar", ["--speech", speech, "--text", text, "--lexicon", lexicon]


def urdu(folder):
    body = f"<section><p>{' '.join(layouts.SENTENCES['ur'])}</p></section>"
    layouts.write_lines(folder / "makhzan" / "1.xml", [f"<document><body>{body}</body></document>"])
    speech = layouts.write_common_voice(folder / "ur", "ur")
    return "urdu", ["--speech", speech, "--text", folder / "makhzan"]


@pytest.mark.parametrize(
    ("write", "metric", "tests"),
    [
        (chinese, "cer", ["test"]),
        (japanese, "cer", ["eval1", "eval2", "eval3", "avg"]),
        (tatar, "wer", ["test"]),
        (urdu, "wer", ["test"]),
    ],
)
def test_each_recipe_runs_from_its_corpora_to_a_scored_model(tmp_path, write, metric, tests):
    recipe, data = write(tmp_path)
    run = tmp_path / "run"
    flags = [
        "--config",
        ROOT / "recipes" / f"{recipe}.toml",
        *data,
        "--preset",
        "tiny",
        "--out",
        run,
    ]
    for command in "experiment", "train":
        outcome = phonoprime_command(command, *flags, "--system", "base+p2g")
        assert outcome.status == 0, outcome.err
    assert [row["test"] for row in json.loads((run / "results.json").read_bytes())] == tests
    score = json.loads(phonoprime_command("evaluate", run / "model", *data[:2], "--json").out)
    assert score["metric"] == metric and score["reference_units"] > 0
    clip = next(tmp_path.rglob("*.wav"))
    assert phonoprime_command("transcribe", run / "model", clip, "--no-vad").status == 0


def test_a_language_with_no_g2p_trains_from_its_letters_and_says_so(tmp_path):
    flags = ["--speech", layouts.write_common_voice(tmp_path / "corpus"), "--language", "qaa"]
    outcome = phonoprime_command("train", *flags, "--preset", "tiny", "--out", tmp_path / "run")
    assert outcome.status == 0 and outcome.err.count("its own letters") == 1
    later = phonoprime_command("transcribe", tmp_path / "run", next(tmp_path.rglob("*.wav")))
    assert later.status == 0 and "its own letters" not in later.err


@needs_real_data
@pytest.mark.parametrize(
    ("sample", "language"), [("tatar", "tt"), ("urdu", "ur"), ("aishell", "zh"), ("textgrid", "en")]
)
def test_each_real_sample_trains_as_it_is(tmp_path, sample, language):
    flags = ["--speech", REAL_DATA / "samples" / sample, "--language", language, "--preset", "tiny"]
    outcome = phonoprime_command("train", *flags, "--out", tmp_path)
    assert outcome.status == 0, outcome.err
    assert (tmp_path / "model" / "model.safetensors").exists()

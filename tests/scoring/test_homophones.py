import subprocess
import sys
from importlib.util import find_spec

import pytest

from phonoprime.scoring import score
from phonoprime.text.g2p import load_g2p
from phonoprime.text.languages import get_language

needs_japanese = pytest.mark.skipif(not find_spec("pyopenjtalk"), reason="needs the japanese extra")
needs_espeak = pytest.mark.skipif(not find_spec("phonemizer"), reason="needs the espeak extra")


def analyse(language, reference, hypothesis, **options):
    return score({"a": reference}, {"a": hypothesis}, get_language(language), **options).homophones


@pytest.mark.parametrize(
    ("language", "reference", "hypothesis", "kind"),
    [
        ("zh", "至关", "监管", "semantic-drift"),
        ("zh", "至", "之", "near-homophone"),
        pytest.param("ja", "近似", "認識", "semantic-drift", marks=needs_japanese),
        pytest.param("ja", "回帰", "快気", "homophone", marks=needs_japanese),
    ],
)
def test_the_pairs_of_table_iv_are_classed_as_in_the_paper(language, reference, hypothesis, kind):
    [example] = analyse(language, reference, hypothesis).examples
    assert (example.reference, example.hypothesis, example.kind) == (reference, hypothesis, kind)


def test_the_share_counts_only_substitutions_with_two_readings():
    found = analyse("zh", "她说至今有3个好人了", "他说之今有三个坏人")
    assert found.scorable == 3
    assert found.share == pytest.approx(200 / 3)
    assert found.share_with_tones == pytest.approx(100 / 3)
    assert found.places == {0: [0, 2]}


@pytest.mark.parametrize("before", ["", "去", "ATM 在", "他说：“3家"])
def test_a_polyphone_is_read_in_its_word(before):
    found = analyse("zh", f"{before}银行。", f"{before}银航。", normalize=False)
    assert found.share_with_tones == 100


@needs_japanese
def test_japanese_is_compared_by_word_and_marked_by_character():
    found = analyse("ja", "これは回帰です", "これは快気です")
    assert (found.scorable, found.share, found.share_with_tones) == (1, 100, None)
    assert found.places == {0: [3, 4]}


@needs_espeak
def test_other_languages_are_compared_by_word():
    found = analyse("en", "the knight rode home", "the night rode away")
    assert (found.scorable, found.share, found.share_with_tones) == (2, 50, None)


def test_a_users_lexicon_gives_the_readings(tmp_path):
    lexicon = tmp_path / "lexicon.txt"
    lexicon.write_text("kwa k w a\nqua k w a\nmi m i\nlo l o\n", encoding="utf-8")
    g2p = load_g2p(get_language("qaa"), lexicon=lexicon)
    assert analyse("qaa", "kwa lo mi", "qua lo lo", g2p=g2p).share == 50


def test_without_substitutions_there_is_no_share():
    found = analyse("zh", "你好", "你")
    assert found.share is None
    assert "no substitution" in found.note


def test_a_language_that_no_tool_reads_has_no_share():
    found = analyse("qaa", "kwa", "qua")
    assert found.share is None
    assert "lexicon" in found.note


@pytest.mark.parametrize(
    ("language", "said", "heard", "extra"),
    [("en", "sea", "see", "espeak"), ("ja", "橋", "箸", "japanese")],
)
def test_a_missing_extra_leaves_the_rate_and_a_note(language, said, heard, extra):
    program = f"""
import sys
sys.modules.update(phonemizer=None, espeakng_loader=None, pyopenjtalk=None)
from phonoprime.scoring import score
from phonoprime.text.languages import get_language
print(score({{"a": "{said}"}}, {{"a": "{heard}"}}, get_language("{language}")).describe())
"""
    text = subprocess.run(
        [sys.executable, "-Xutf8", "-c", program], capture_output=True, encoding="utf-8"
    ).stdout
    assert "ER 100.00%" in text
    assert "homophone share: none" in text
    assert f"[{extra}]" in text

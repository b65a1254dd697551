import jiwer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonoprime.errors import PhonoprimeError
from phonoprime.scoring import error_rate, score
from phonoprime.text.languages import get_language

ZH, EN, HI = map(get_language, ["zh", "en", "hi"])
WORDS = st.sampled_from(["a", "b", "ab", "ba", "中", "中国", "7"])
PAIRS = st.lists(
    st.tuples(st.lists(WORDS, min_size=1, max_size=8), st.lists(WORDS, max_size=8)),
    min_size=1,
    max_size=5,
)
quick = settings(derandomize=True, max_examples=50, deadline=None)


def by_id(texts):
    return {f"u{index}": text for index, text in enumerate(texts)}


@quick
@given(PAIRS)
def test_word_error_rate_equals_jiwers(pairs):
    references, hypotheses = ([" ".join(pair[side]) for pair in pairs] for side in (0, 1))
    expected = 100 * jiwer.wer(references, hypotheses)
    assert error_rate(references, hypotheses, "wer") == pytest.approx(expected)


@quick
@given(PAIRS)
def test_character_counts_equal_jiwers_and_ignore_spaces(pairs):
    references, hypotheses = ([" ".join(pair[side]) for pair in pairs] for side in (0, 1))
    oracle = jiwer.process_characters(*(["".join(p[side]) for p in pairs] for side in (0, 1)))
    ours = score(by_id(references), by_id(hypotheses), ZH, normalize=False)
    assert (ours.substitutions, ours.deletions, ours.insertions) == (
        oracle.substitutions,
        oracle.deletions,
        oracle.insertions,
    )
    assert ours.error_rate == error_rate(references, hypotheses, "cer")
    assert ours.error_rate == pytest.approx(100 * oracle.cer)


def test_case_and_punctuation_count_only_without_normalisation():
    texts = {"a": "Hello, world!"}, {"a": "hello world"}
    assert score(*texts, EN).errors == 0
    assert score(*texts, EN, normalize=False).errors == 2


def test_a_wrong_vowel_sign_is_an_error():
    result = score({"a": "किताब है"}, {"a": "कीताब है"}, HI)
    assert (result.errors, result.reference_units) == (1, 2)


def test_words_heard_in_silence_are_insertions():
    result = score({"a": "one two", "b": ""}, {"a": "", "b": "thank you"}, EN)
    assert (result.deletions, result.insertions, result.error_rate) == (2, 2, 200)


def test_references_without_words_have_no_rate():
    with pytest.raises(PhonoprimeError, match="no words"):
        score({"a": "..."}, {"a": "word"}, EN)


@pytest.mark.parametrize("heard", [{"a": "x"}, {"a": "x", "b": "y", "c": "z"}])
def test_unmatched_ids_are_refused(heard):
    with pytest.raises(PhonoprimeError, match=r"1 id \('[bc]'\)"):
        score({"a": "x", "b": "y"}, heard, EN)

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonoprime.text.sentences import split_clauses, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["John C. Calhoun met Dr. Lee in the U.S. Senate. ", "It cost 3.5 dollars."],
        ['"Why?" he asked. ', "I don't. ", "See example.com for more."],
        ["你好。", "“走吧！”", "他说?", "好"],
        ["「行こう。」と彼は言った。", "雨だ．", "３．５度だ"],
        ["وہ آیا۔ ", "کیوں؟ ", "پتا نہیں"],
        ["Г. Тукай язган. ", "Кем белә?"],
    ],
)
def test_running_text_is_cut_at_sentence_ends(sentences):
    assert split_sentences("".join(sentences)) == [sentence.strip() for sentence in sentences]


def test_clauses_keep_numbers_whole():
    assert split_clauses("At 3:15, some 1,000 came; well-fed") == [
        "At 3:15",
        "some 1,000 came",
        "well-fed",
    ]
    assert split_clauses("1990年，他来了（北京）") == ["1990年", "他来了", "北京"]


@settings(derandomize=True, deadline=None)
@given(st.text('aB中1.。!?"”, —(', max_size=30), st.sampled_from([split_sentences, split_clauses]))
def test_no_letter_is_lost(text, split):
    assert list(filter(str.isalnum, "".join(split(text)))) == list(filter(str.isalnum, text))

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from layouts import write_common_voice, write_lines

from phonoprime.config.data import DataSettings
from phonoprime.errors import PhonoprimeError
from phonoprime.preparation import prepare
from phonoprime.preparation.held_out import HeldOutSentences
from phonoprime.text.languages import get_language


def prepare_text(folder, lines, language="en"):
    text = write_lines(folder / "text.txt", lines)
    speech = write_common_voice(folder / "speech", language)
    return prepare(DataSettings(speech=speech, text=[text], language=language, g2p="letters"))


def test_dev_and_test_sentences_are_removed_and_counted(tmp_path):
    lines = [
        "THE CAT SINGS BY THE SEA!",
        "Then, the baker sings by the sea, they say.",
        "It rains. The child sings by the sea.",
        "The cat sings by the seaside.",
        "It rains!",
    ]
    found = prepare_text(tmp_path, lines)
    assert [text for text, _ in found.sentences] == ["it rains", "the cat sings by the seaside"]
    assert (found.summary.text.held_out, found.summary.text.duplicates) == (3, 1)


@pytest.mark.parametrize(
    ("language", "transcript", "sentence", "removed"),
    [
        ("en", "Yes.", "yes", True),
        ("en", "Yes.", "yes we have some", False),
        ("en", "Go home. It is far too late.", "go home", True),
        ("en", "Go home. It is far too late.", "she said it is far too late", True),
        ("en", "go home it is far too late", "it is far too late", True),
        ("zh", "我们今天去学校", "他说我们今天去学校了", True),
        ("zh", "你好", "你好吗我的老朋友", False),
    ],
)
def test_what_counts_as_held_out(language, transcript, sentence, removed):
    assert (sentence in HeldOutSentences([transcript], get_language(language))) == removed


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("山水", min_size=1, max_size=9), max_size=5), st.text("山水", max_size=14))
def test_the_index_equals_a_plain_search(transcripts, sentence):
    expected = any(
        sentence == other
        or (min(len(sentence), len(other)) >= 6 and (other in sentence or sentence in other))
        for other in transcripts
    )
    assert (sentence in HeldOutSentences(transcripts, get_language("zh"))) == expected


def test_unreadable_and_overlong_sentences_give_their_clauses(tmp_path):
    lines = ["In 1990, the town was small, yes.", "Call 911.", "la " * 120 + ", and so it ends"]
    found = prepare_text(tmp_path, lines)
    assert [text for text, _ in found.sentences] == ["the town was small", "and so it ends"]
    assert (found.summary.text.cut, found.summary.text.lost) == (2, 1)
    assert found.summary.unreadable_in_text == {"1": 2, "9": 2, "0": 1}


def test_a_text_with_nothing_usable_is_refused(tmp_path):
    with pytest.raises(PhonoprimeError, match=r"text\.txt:1"):
        prepare_text(tmp_path, ["Call 911."])

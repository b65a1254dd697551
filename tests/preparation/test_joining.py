import random

import pytest

from phonoprime.preparation.joining import as_long_as_speech
from phonoprime.text.g2p import load_g2p
from phonoprime.text.languages import get_language

TATAR = get_language("tt")


def pairs(sentences, language=TATAR, tool="letters"):
    readings = load_g2p(language, tool).convert(sentences)
    return [(text, reading.phonemes) for text, reading in zip(sentences, readings, strict=True)]


def sentences(chooser, count, most_words):
    def word():
        return "".join(chooser.choices("абвгдез", k=chooser.randint(2, 6)))

    return [" ".join(word() for _ in range(chooser.randint(1, most_words))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("count", [1, 2, 3, 400])
def test_joining_keeps_each_word_once_and_pronounces_as_g2p_would(seed, count):
    chooser = random.Random(seed)
    text, speech = pairs(sentences(chooser, count, 3)), pairs(sentences(chooser, 30, 20))
    joined = as_long_as_speech(text, speech, TATAR, seed)
    texts = [sentence for sentence, _ in joined]
    assert sorted(" ".join(texts).split()) == sorted(" ".join(t for t, _ in text).split())
    assert list(joined) == joined[:] == pairs(texts)
    assert list(joined) == list(as_long_as_speech(text, speech, TATAR, seed))


def test_a_short_text_reaches_the_speechs_length_and_keeps_short_sentences():
    text, speech = pairs(sentences(random.Random(0), 2000, 3)), pairs([" ".join(["абв"] * 20)])
    words = [len(sentence.split()) for sentence, _ in as_long_as_speech(text, speech, TATAR, 0)]
    assert 16 <= max(words) <= 24
    assert sum(count <= 3 for count in words) >= 1200


def test_a_script_without_spaces_gains_none():
    mandarin = get_language("zh")
    text, speech = (pairs(lines, mandarin, "auto") for lines in (["下雨"] * 50, ["今天下雨" * 3]))
    longest = max(as_long_as_speech(text, speech, mandarin, 0))
    assert len(longest[0]) > 4 and [longest] == pairs([longest[0]], mandarin, "auto")


def test_a_text_that_is_long_enough_is_left_alone():
    chooser = random.Random(0)
    text, speech = pairs(sentences(chooser, 400, 20)), pairs(sentences(chooser, 30, 20))
    assert list(as_long_as_speech(text, speech, TATAR, 0)) == text

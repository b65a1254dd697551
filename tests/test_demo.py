from collections import Counter

from phonoprime.demo.corpus import SPLITS, TEXT_SENTENCES
from phonoprime.demo.sentences import harbour_sentences
from phonoprime.text.g2p import load_g2p
from phonoprime.text.languages import get_language


def test_the_demos_sentences_differ_and_hold_a_few_hundred_words_with_homophones():
    count = sum(SPLITS.values()) + TEXT_SENTENCES
    sentences = harbour_sentences(count, seed=0)
    assert len(set(sentences)) == count and sentences == harbour_sentences(count, seed=0)
    words = sorted({word for sentence in sentences for word in sentence.split()})
    assert 200 < len(words) < 500
    sounds = Counter(reading.phonemes for reading in load_g2p(get_language("en")).convert(words))
    assert sum(spellings > 1 for spellings in sounds.values()) >= 15

import numpy as np
import pytest

from phonoprime.config.schema import LlmSettings
from phonoprime.models.ngrams import Ngrams
from phonoprime.models.tokenization import build_vocabulary

TEXT = [(text, "a") for text in ["今天下雨", "今天下雨", "明天下山", "山上下雨", "雨"]]
VOCABULARY = build_vocabulary(LlmSettings(name="compact"), None, TEXT, TEXT)
NGRAMS = Ngrams(VOCABULARY).with_text(TEXT)
ADAPTED = NGRAMS.with_text([("上山上山", "a")])


def after(ngrams, text):
    tokens = np.arange(VOCABULARY.text_size)[None]
    return np.exp(ngrams.log_probs([tuple(VOCABULARY.encode_text(text))], tokens)[0])


def likeliest(ngrams, text):
    return VOCABULARY.tokenizer.id_to_token(after(ngrams, text).argmax())


@pytest.mark.parametrize("ngrams", [NGRAMS, ADAPTED])
@pytest.mark.parametrize("history", ["", "今", "今天下", "今天下雨", "雨雨雨雨雨", "未见"])
def test_every_token_is_possible_and_together_they_are_certain(ngrams, history):
    probabilities = after(ngrams, history)
    assert probabilities.min() > 0 and probabilities.sum() == pytest.approx(1)


def test_three_tokens_of_history_decide():
    histories = ["", "今天下", "明天下", "山上明天下", "今天下雨"]
    assert [likeliest(NGRAMS, text) for text in histories] == ["今", "雨", "山", "山", "<end>"]


def test_added_text_raises_its_own_sequences_and_survives_saving(tmp_path):
    ADAPTED.save(tmp_path / "ngrams")
    loaded, [token] = Ngrams.load(tmp_path / "ngrams", VOCABULARY), VOCABULARY.encode_text("山")
    assert after(loaded, "上山上")[token] > 2 * after(NGRAMS, "上山上")[token]
    assert np.array_equal(after(loaded, "今天"), after(ADAPTED, "今天"))


def test_the_stored_hashes_never_change():
    assert int(np.bitwise_xor.reduce(NGRAMS.tables[0].ngrams)) == 7720080084951564549

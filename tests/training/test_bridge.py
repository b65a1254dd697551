import numpy as np
import pytest
import tiny
import torch
from commands import phonoprime_command

import phonoprime
from phonoprime.corpora.utterance import Utterance
from phonoprime.decoding.transcripts import Decoded
from phonoprime.models.connectors import Bridge, Cascade, Heard
from phonoprime.models.frames import Frames
from phonoprime.models.noise import Posteriors
from phonoprime.recognition.rescoring import rescore
from phonoprime.scoring import error_rate
from phonoprime.training.calibration import calibrate
from phonoprime.training.speech_tasks import Speech


@pytest.fixture(scope="module")
def model(chord_model):
    return phonoprime.load(chord_model, "cpu").model


def heard_as(model, frames):
    """What the model would hear if its head gave these posteriors, by label."""
    probabilities = torch.full((1, len(frames), len(model.head.labels)), 1e-9)
    for time, posterior in enumerate(frames):
        for label, probability in posterior.items():
            probabilities[0, time, model.head.ids[label]] = probability
    heard = Heard(
        Frames(torch.randn(1, len(frames), model.encoder.width), [len(frames)]), model.head
    )
    heard.__dict__["log_probs"] = Frames(probabilities.log(), [len(frames)])
    return heard


@torch.no_grad()
def test_a_new_bridge_gives_one_weighted_embedding_for_each_heard_phoneme(model):
    unsure = {"xia4": 0.6, "shan1": 0.2, "": 0.2}
    heard = heard_as(model, [{"": 1}, {"yu3": 1}, {"yu3": 1}, {"": 1}, {"yu3": 1}, unsure, unsure])
    llm, shape = model.llm, (model.encoder.width, model.llm.width)
    yu, xia, shan = llm.embed(torch.tensor(llm.vocabulary.encode_phonemes("yu3 xia4 shan1")))
    vectors = Bridge(*shape)(heard, llm).vectors
    torch.testing.assert_close(vectors, torch.stack([yu, yu, 0.75 * xia + 0.25 * shan]))
    assert Cascade(*shape)(heard, llm).tokens == [llm.vocabulary.encode_phonemes("yu3 yu3 xia4")]


def test_the_head_overrules_a_likelier_text_that_the_audio_does_not_hold(chord_model):
    recognizer = phonoprime.load(chord_model, "cpu")
    frames = [{"xia4": 1}, {"": 1}, {"yu3": 1}]
    [log_probs] = heard_as(recognizer.model, frames).log_probs.rows()

    def chosen(first, *others):
        best = Decoded(first, runners_up=[Decoded(text, log_prob=-2) for text in others])
        return rescore(best, log_probs, recognizer.aligner, 0.3).text

    assert chosen("下山", "", "下雨", "今天下雨") == "下雨"
    assert chosen("夏雨", "下雨") == "夏雨"  # the head cannot tell homophones apart
    assert chosen("今天下雨", "今天下山") == "今天下雨"  # neither fits three frames


def test_simulated_noise_matches_the_errors_that_it_was_calibrated_on(model):
    random, inventory = np.random.default_rng(0), model.head.inventory
    tokens = np.array(model.llm.vocabulary.encode_phonemes(" ".join(inventory)))
    spoken = [random.integers(len(tokens), size=20) for _ in range(150)]
    dev = [Utterance("", "", "", phonemes=" ".join(inventory[i] for i in row)) for row in spoken]

    def mishear(row):  # always as the next phoneme of the inventory
        row = np.where(random.random(len(row)) < 0.15, (row + 1) % len(tokens), row)
        row = np.repeat(row, random.choice(3, len(row), p=[0.05, 0.92, 0.03]))
        weights = np.tile(np.float32([0.9, 0.1]), (len(row), 1))
        return Posteriors(tokens[np.stack([row, (row + 1) % len(tokens)], axis=1)], weights)

    def error(heard):
        lines = [" ".join(map(str, h.tokens[:, 0])) for h in heard]
        return error_rate([" ".join(map(str, tokens[row])) for row in spoken], lines, "wer")

    real = [mishear(row) for row in spoken]
    noise = calibrate(model, Speech(dev, dev, None, None, None), real)
    simulated = [noise.simulate(tokens[row].tolist(), random) for row in spoken]
    assert error(simulated) == pytest.approx(error(real), abs=3)
    assert sum(map(len, simulated)) == pytest.approx(sum(map(len, real)), rel=0.02)
    assert noise.rivals[tokens[0] - noise.phoneme_tokens[0], 0] == tokens[1]


def test_adapt_teaches_a_word_from_text_and_keeps_the_old_ones(chord_model, tmp_path):
    def hear(folder, sentences):
        return [t.text for t in phonoprime.load(folder).transcribe_all(map(tiny.speak, sentences))]

    with_term = [
        f"{a[:2]}山夏{b[:2]}" for a, b in zip(tiny.babble(420, 3), tiny.babble(420, 4), strict=True)
    ]
    unseen, old = with_term[:10], [s for s in tiny.babble(20, 5) if "山下" not in s]
    lines = [line for line in with_term if line not in unseen]
    (text := tmp_path / "new.txt").write_text("\n".join(lines), encoding="utf-8")
    outcome = phonoprime_command(
        "adapt", chord_model, "--text", text, "--out", tmp_path / "adapted"
    )
    assert outcome.status == 0, outcome.err
    models = chord_model, tmp_path / "adapted" / "model"
    recalled = [sum("山夏" in heard for heard in hear(folder, unseen)) for folder in models]
    assert recalled[0] == 0 and recalled[1] >= 5
    before, after = (error_rate(old, hear(folder, old), "cer") for folder in models)
    assert after < before + 10


def test_adapt_refuses_what_it_cannot_improve_or_would_overwrite(project, chord_model):
    text = project.corpus / "text.txt"
    with pytest.raises(phonoprime.PhonoprimeError, match="Adapt a bridge model"):
        phonoprime.adapt(project.train("ctc").model, text=text, out=project.out / "new")
    with pytest.raises(phonoprime.PhonoprimeError, match="another --out"):
        phonoprime.adapt(chord_model, text=text, out=chord_model.parent)

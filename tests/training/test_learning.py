from dataclasses import replace

import numpy as np
import pytest
import tiny

import phonoprime
from phonoprime.pipeline.systems import SYSTEMS
from phonoprime.recognition.cutting import Piece
from phonoprime.recognition.hotwords import Hotwords


def decode(recognizer, clips, beam=None):
    pieces = [(Piece(clip), Hotwords([], recognizer.aligner)) for clip in clips]
    return [segment.text for segment in recognizer.recognize(pieces, beam)]


@pytest.fixture(scope="module")
def overfitted(paired, tmp_path_factory):
    """Dev is the training set itself, so that the best checkpoint is the best fit."""
    folder = tmp_path_factory.mktemp("overfit")
    corpus = tiny.write_corpus(
        folder / "corpus", dict.fromkeys(["train", "dev"], tiny.SPLITS["train"])
    )
    settings = tiny.steps(ctc=150, warmup=10, finetune=200, head=100)
    settings |= {"augment.time_mask": 0, "ctc.rate": 6e-3, "head.rate": 2e-2}
    return replace(paired.having(settings, out=folder / "run"), corpus=corpus)


def test_eight_clips_can_be_overfitted(overfitted):
    recognizer = phonoprime.load(overfitted.train().model)
    sentences = tiny.SPLITS["train"]
    assert "零零零零零零" in sentences  # which a repetition penalty would make unreachable
    assert decode(recognizer, map(tiny.speak, sentences)) == sentences


def test_the_loss_rises_when_the_audio_is_shuffled(overfitted):
    system = SYSTEMS["base+p2g"]
    with overfitted.stages() as stages:
        task = stages.task(system.stages[0])
        task.model = stages.model(system)
    examples = task.examples(list(range(8)), np.random.default_rng(0))
    shuffled = [replace(e, features=examples[i - 1].features) for i, e in enumerate(examples)]
    assert task.loss(shuffled).item() > 3 * task.loss(examples).item()


@pytest.mark.parametrize("beam", [1, 3])
def test_a_clip_decodes_the_same_alone_and_in_a_batch(overfitted, beam):
    recognizer = phonoprime.load(overfitted.train().model)
    sentences = [*tiny.SPLITS["test"], "看书", "今天下雨" * 22]
    clips = list(map(tiny.speak, sentences))
    assert len(clips[-2]) < tiny.RATE and len(clips[-1]) > 24 * tiny.RATE
    alone = [decode(recognizer, [clip], beam)[0] for clip in clips]
    assert all(alone)
    assert decode(recognizer, clips, beam) == alone

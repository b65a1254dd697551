"""A run is never lost, and never built on a stale stage."""

import multiprocessing
import os
import random
import resource
import shutil
import signal
import time
from dataclasses import replace

import pytest
import soundfile
import tiny
import torch

import phonoprime
from phonoprime.pipeline.run_folder import Run

# A forked child starts at once, where a new interpreter would spend seconds importing torch.
forking = pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA does not survive a fork")


def weights(project):
    return (project.out / "model" / "model.safetensors").read_bytes()


def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    return child


def retrained(project, before):
    return {name.rpartition("-")[0] for name in project.stage_folders() - before}


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ({}, set()),
        ({"decoding.beam": 2, "compute.micro_batch_positions": 100}, set()),
        ({"encoder.layers": 2}, set()),  # all that it has
        ({"finetune.rate": 1e-4}, {"finetune.base+p2g"}),
        ({"p2g.rate": 1e-4}, {"p2g", "warmup.base+p2g", "finetune.base+p2g"}),
        ({"augment.stretch": 0.1}, {"s2p", "warmup.base+p2g", "finetune.base+p2g"}),
    ],
)
def test_a_changed_setting_retrains_only_what_depends_on_it(project, change, stages):
    project.train()
    before = project.stage_folders()
    project.having(change).train()
    assert retrained(project, before) == (stages | {"head.base+p2g"} if stages else stages)


def test_changed_data_is_noticed_and_a_moved_corpus_is_not(project, tmp_path):
    project.train("cascade")
    before = project.stage_folders()
    moved = replace(project, corpus=shutil.copytree(project.corpus, tmp_path / "moved"))
    moved.train("cascade")
    assert not retrained(project, before)
    soundfile.write(moved.corpus / "clips" / "train0.wav", tiny.speak("今天下雨") / 2, tiny.RATE)
    moved.train("cascade")
    assert retrained(project, before) == {"s2p"}
    with (moved.corpus / "text.txt").open("a", encoding="utf-8") as text:
        text.write("\n雨在山下")
    moved.train("cascade")
    assert retrained(project, before) == {"s2p", "p2g", "cascade"}


def test_a_new_model_sets_the_earlier_one_aside_and_the_same_one_does_not(project):
    project.train("ctc")
    first = weights(project)
    project.train("ctc")
    assert not (project.out / "earlier-models").exists()
    project.having({"seed": 1}).train("ctc")
    assert weights(project) != first
    assert (project.out / "earlier-models" / "1" / "model.safetensors").read_bytes() == first
    assert not list(project.out.rglob("checkpoints"))


def test_a_second_process_on_the_same_run_is_refused(project):
    with (
        Run(project.out).locked(),
        pytest.raises(phonoprime.PhonoprimeError, match="another process"),
    ):
        project.train()


def test_only_blanks_stop_the_run_before_the_next_stage(project):
    stuck = {"stop_on_blanks": True, "ctc.min_steps": 25, "ctc.max_steps": 25, "ctc.rate": 0.02}
    with pytest.raises(phonoprime.PhonoprimeError, match="only blanks"):
        project.having(stuck).train()
    assert retrained(project, set()) == {"s2p"}


def test_very_short_clips_are_named_and_left_out(project, tmp_path, capsys):
    corpus = tiny.write_corpus(tmp_path / "corpus", tiny.SPLITS | {"train": tiny.TEXT[:32] * 2})
    for number, samples in enumerate([0, 399, 400, 3200]):
        clip = tiny.speak(tiny.TEXT[number])[2000 : 2000 + samples]
        soundfile.write(corpus / "clips" / f"train{number}.wav", clip, tiny.RATE)
    for number in range(32, 64):  # the same sentences, but not the same audio
        clip = tiny.speak(tiny.TEXT[number - 32]) / 2
        soundfile.write(corpus / "clips" / f"train{number}.wav", clip, tiny.RATE)
    replace(project, corpus=corpus).train("ctc")
    messages = capsys.readouterr().err
    assert all(f"train.tsv:{line}:" in messages for line in (2, 3, 4, 5))
    assert len((project.out / "train-ids.txt").read_text().split()) == 60


@forking
def test_a_run_killed_at_twenty_random_moments_ends_with_the_same_weights(project, tmp_path):
    steps = tiny.steps(ctc=30, p2g=30, warmup=30, finetune=30)
    alone = project.having(steps | {"compute.checkpoint_seconds": 0})
    started = time.monotonic()
    alone.train()
    whole = time.monotonic() - started
    killed, chance, interrupted = alone.having(out=tmp_path / "killed"), random.Random(0), 0
    while interrupted < 20:
        child = in_child(killed.train)
        child.join(chance.uniform(0, whole / 4))
        if child.exitcode is None:
            os.kill(child.pid, chance.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
            child.join()
            interrupted += 1
        else:  # it got to the end, so check it and begin another
            assert child.exitcode == 0 and weights(killed) == weights(alone)
            shutil.rmtree(killed.out)
    killed.train()
    assert weights(killed) == weights(alone)


@forking
@pytest.mark.parametrize("room", [2_000, 60_000, 200_000])
def test_a_run_goes_on_after_the_disk_was_full(project, tmp_path, room):
    def train_on_a_full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with pytest.raises((OSError, phonoprime.PhonoprimeError)):
            starved.train()

    starved = project.having({"compute.checkpoint_seconds": 0}, out=tmp_path / "starved")
    project.train()
    child = in_child(train_on_a_full_disk)
    child.join()
    assert child.exitcode == 0
    starved.train()
    assert weights(starved) == weights(project)


def test_a_full_feature_cache_changes_nothing(project, tmp_path):
    project.train("ctc")
    bounded = project.having({"compute.cache_gigabytes": 5e-6}, out=tmp_path / "bounded")
    bounded.train("ctc")
    assert 0 < len(list(bounded.out.rglob("*.npy"))) < 5
    assert weights(bounded) == weights(project)


@pytest.mark.parametrize("system", ["bridge", "pf+joint+p2g"])
def test_every_stage_runs_in_bf16_over_fp32_weights(paired, tmp_path, monkeypatch, system):
    monkeypatch.setattr("phonoprime.models.hardware.has_bf16", lambda device: True)
    recognizer = phonoprime.load(paired.having(out=tmp_path).train(system).model)
    assert {weight.dtype for weight in recognizer.model.parameters()} == {torch.float32}
    assert all(weight.isfinite().all() for weight in recognizer.model.parameters())
    assert recognizer.transcribe(tiny.speak("今天下雨")).duration > 1

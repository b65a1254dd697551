"""On a GPU the rest of the suite runs there too. These compare it with the CPU."""

from concurrent.futures import ThreadPoolExecutor

import jobs
import pytest
import tiny
import torch

import phonoprime
from phonoprime.config.schema import ComputeSettings, StageSettings
from phonoprime.pipeline.systems import NOISY_P2G, P2G
from phonoprime.training.loop import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def test_every_stage_has_the_cpus_gradient(project, backbones, tmp_path):
    names = {"encoder.name": str(backbones / "no_dropout"), "llm.name": str(backbones / "qwen")}
    on_cpu, on_gpu = (
        jobs.gradients(project.having(names | {"compute.device": device}), tmp_path, {"": ({}, 5)})
        for device in ("cpu", "cuda")
    )
    for stage, (loss, gradient, _) in on_gpu.items():
        assert loss == pytest.approx(on_cpu[stage][0], rel=0.05), stage
        # Rounding tips an untrained head's near ties, and then other noise is drawn.
        if stage[0] != NOISY_P2G.name:
            assert torch.cosine_similarity(gradient, on_cpu[stage][1], dim=0) > 0.9, stage


def test_the_log_names_the_kernels_and_the_model_opens_on_a_cpu(paired, tmp_path, capsys):
    run = paired.having({"llm.lora_rank": 2}, out=tmp_path).train("bridge")
    assert "Kernels: " in capsys.readouterr().err
    assert phonoprime.load(run.model, device="cpu").transcribe(tiny.speak("今天")).duration


def test_the_gpu_transcribes_as_the_cpu_does(chord_model):
    clip = tiny.speak("我们去山上")
    texts = [phonoprime.load(chord_model, d).transcribe(clip).text for d in ("cpu", "cuda")]
    assert texts[0] == texts[1] != ""


def test_threads_that_share_a_recognizer_get_their_own_transcripts(chord_model):
    clips = [tiny.speak(text) for text in tiny.babble(12, 5)]
    recognizer = phonoprime.load(chord_model, "cuda")
    with ThreadPoolExecutor(4) as threads:
        together = [transcript.text for transcript in threads.map(recognizer.transcribe, clips)]
    assert together == [recognizer.transcribe(clip).text for clip in clips]


def test_a_real_lack_of_memory_is_retried_in_smaller_passes(project, tmp_path):
    with project.stages() as stages:
        task = stages.task(P2G)
    plain, total = task.loss, torch.cuda.get_device_properties(0).total_memory

    def greedy_loss(examples):
        torch.empty(2 * total if examples[1:] else 1, dtype=torch.uint8, device="cuda")
        return plain(examples)

    task.loss = greedy_loss
    settings = StageSettings(rate=1e-3, batch=8, warmup=0, epochs=1)
    assert Trainer(task, settings, ComputeSettings(), 0, tmp_path).step(0) > 0

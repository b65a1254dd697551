"""Two processes on loopback against one."""

import json
import os
import socket
import subprocess
import sys
from functools import partial

import jobs
import pytest
import tiny
import torch
from commands import phonoprime_command
from locations import ROOT

import phonoprime
from phonoprime.config.schema import ComputeSettings
from phonoprime.models.hardware import has_bf16
from phonoprime.models.weights import load_tensors
from phonoprime.pipeline.jobs import preset_for_gpus
from phonoprime.pipeline.launch import on_devices
from phonoprime.pipeline.systems import JOINT, NOISY_P2G

DEVICE = "cuda" if torch.cuda.device_count() > 1 else "cpu"
TWO = ComputeSettings(devices=2, device=DEVICE)
TOLERANCE = 0.05 if has_bf16(DEVICE) else 1e-4
RESUMABLE = tiny.steps(ctc=8) | {"compute.checkpoint_seconds": 0, "ctc.evaluations": 4}


@pytest.fixture(autouse=True)
def importable_jobs(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)


@pytest.fixture
def steady(project, backbones):
    """Layerdrop and tied embeddings, but no dropout, which each process draws for itself."""
    names = {"encoder.name": str(backbones / "no_dropout"), "llm.name": str(backbones / "qwen")}
    return project.having(names | {"compute.device": DEVICE})


def weights(project):
    tensors = load_tensors(project.out / "model" / "model.safetensors")[0]
    return torch.cat([tensors[name].flatten() for name in sorted(tensors)])


def assert_same_as_one_process(project, folder, stages, **compute):
    # Five examples split three and two, in unequal passes; one example leaves a process idle.
    variants = {
        f"{parallel} {batch}": (
            compute | {"parallel": parallel, "micro_batch_positions": 150},
            batch,
        )
        for parallel in ("ddp", "fsdp")
        for batch in (5, 1)
    }
    alone = jobs.gradients(project, folder, {"5": ({}, 5), "1": ({}, 1)}, stages)
    shared = on_devices(partial(jobs.gradients, project, folder, variants, stages), TWO)
    assert len(shared) == 4 * len(stages)
    assert (alone["joint", "5"][1] == 0).sum() > 8000, "layerdrop skipped no layer"
    for (stage, variant), (loss, gradient, score) in shared.items():
        expected_loss, expected_gradient, expected_score = alone[stage, variant[-1]]
        assert loss == pytest.approx(expected_loss, rel=TOLERANCE), (stage, variant)
        assert jobs.relative_difference(gradient, expected_gradient) < TOLERANCE, (stage, variant)
        assert score.loss == pytest.approx(expected_score.loss, rel=TOLERANCE), (stage, variant)
        assert has_bf16(DEVICE) or score.error == expected_score.error, (stage, variant)


def test_ddp_and_fsdp_give_the_gradients_and_dev_scores_of_one_process(steady, tmp_path):
    assert_same_as_one_process(steady, tmp_path, jobs.STAGES)


def test_so_do_lora_and_recomputed_activations(steady, tmp_path):
    adapted = steady.having({"llm.lora_rank": 2})
    assert_same_as_one_process(adapted, tmp_path, [NOISY_P2G, JOINT], recompute_activations=True)


@pytest.mark.parametrize("parallel", ["ddp", "fsdp"])
def test_when_one_process_dies_all_exit_and_one_finishes_the_run(
    steady, tmp_path, capsys, parallel
):
    alone = steady.having(RESUMABLE)
    stopped = alone.having({"compute.parallel": parallel}, out=tmp_path / "stopped")
    alone.train("ctc")
    with pytest.raises(phonoprime.PhonoprimeError, match="killed"):
        on_devices(partial(jobs.train_with_fault, stopped, "ctc", 5, "kill"), TWO)
    stopped.train("ctc")
    assert "resuming after step 5" in capsys.readouterr().err
    assert jobs.relative_difference(weights(stopped), weights(alone)) < max(TOLERANCE, 1e-3)


def test_fsdp_goes_on_with_smaller_passes_when_one_process_is_out_of_memory(
    steady, tmp_path, capfd
):
    alone = steady.having(RESUMABLE)
    starved = alone.having({"compute.parallel": "fsdp"}, out=tmp_path / "starved")
    alone.train("ctc")
    on_devices(partial(jobs.train_with_fault, starved, "ctc", 3, "memory"), TWO)
    assert "resuming after step 3" in capfd.readouterr().err
    assert jobs.relative_difference(weights(starved), weights(alone)) < max(TOLERANCE, 1e-3)


@pytest.mark.parametrize("parallel", ["ddp", "fsdp"])
def test_an_experiment_on_two_devices_scores_every_utterance_once(project, capfd, parallel):
    shared = project.having({"compute.device": DEVICE, "compute.parallel": parallel})
    phonoprime.experiment(systems="bridge,base+p2g", devices=2, **shared.options)
    messages = capfd.readouterr().err
    assert messages.count("Speech: ") == messages.count("Stages trained by this call: 6") == 1
    rows = json.loads((project.out / "results.json").read_text(encoding="utf-8"))
    assert [row["utterances"] for row in rows] == [3, 3]
    before = shared.stage_folders()
    assert phonoprime.load(shared.train("bridge").model).transcribe(tiny.speak("今天")).duration
    assert shared.stage_folders() == before


def test_the_same_command_runs_under_torchrun_on_two_nodes(project):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=1"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    command = ["-m", "phonoprime", "train", *project.flags, "--set=compute.device=cpu"]
    nodes = [
        subprocess.Popen(
            [*torchrun, f"--node-rank={node}", *command],
            stdout=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            text=True,
        )
        for node in (0, 1)
    ]
    assert [node.communicate(timeout=300)[0] for node in nodes] == [
        f"{project.out / 'model'}\n",
        "",
    ]
    assert [node.returncode for node in nodes] == [0, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's loopback is named")
def test_launched_processes_listen_on_loopback_only():
    assert on_devices(jobs.listening_addresses, TWO) == {"127.0.0.1"}


def test_a_mistake_on_two_devices_gives_one_message(project, capfd):
    flags = [*project.flags, "--text", "absent.txt", f"--set=compute.device={DEVICE}"]
    outcome = phonoprime_command("train", *flags, "--devices", 2)
    assert outcome.status == 1 and outcome.err.count("absent.txt does not exist") == 1
    assert "Traceback" not in capfd.readouterr().err
    assert "--devices is 9999" in phonoprime_command("train", *flags, "--devices", 9999).err


@pytest.mark.parametrize(
    ("devices", "gigabytes", "preset"),
    [(1, 85, "gpu"), (2, 42, "gpu"), (8, 25, "gpu"), (1, 25, "gpu-lora"), (8, 16, "cpu")],
)
def test_auto_picks_what_fits(devices, gigabytes, preset):
    assert preset_for_gpus(devices, gigabytes) == preset

import json
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from safetensors.numpy import save_file

import phonoprime
from phonoprime.models.vocabulary import Output
from phonoprime.models.weights import load_tensors, save_tensors
from phonoprime.pipeline.systems import P2G, SYSTEMS

# Never regenerate this: it stands for the models that users have already saved.
FORMAT_1 = json.loads((Path(__file__).parent / "format_1.json").read_text(encoding="utf-8"))


def fingerprint(model):
    """Numbers that every part of the model has a hand in."""
    with torch.no_grad():
        audio = np.sin(np.arange(8000) ** 1.2 / 50).astype(np.float32)
        heard = model.hear([model.encoder.backbone.front(torch.tensor(audio))])
        target = model.llm.vocabulary.target("今天", "jin1 tian1", Output.GRAPHEMES)
        loss = model.llm(model.connector(heard, model.llm), [Output.GRAPHEMES], [target])
    return [heard.log_probs.values[0, :, 1].mean().item(), loss.item()]


def write_described(folder, described):
    for name, content in described["files"].items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    tensors = {
        name: np.random.RandomState(zlib.crc32(name.encode())).uniform(-0.5, 0.5, shape).astype("f")
        for name, shape in described["tensors"].items()
    }
    save_file(tensors, folder / "model.safetensors")


@pytest.mark.parametrize("name", FORMAT_1)
def test_a_folder_of_format_version_1_still_gives_the_same_numbers(tmp_path, name):
    write_described(tmp_path, FORMAT_1[name])
    model = phonoprime.load(tmp_path, "cpu").model
    assert fingerprint(model) == pytest.approx(FORMAT_1[name]["fingerprint"], rel=1e-3)


def test_a_moved_model_needs_neither_its_run_nor_its_backbones(paired, tmp_path):
    own = {key: str(shutil.copytree(path, tmp_path / key)) for key, path in paired.settings.items()}
    project = paired.having(own | {"compute.device": "cpu"}, out=tmp_path / "run")
    moved = shutil.move(project.train().model, tmp_path / "moved")
    with project.stages() as stages:
        expected = fingerprint(stages.model(SYSTEMS["base+p2g"].with_fitted_head()))
    for folder in *own.values(), project.out:
        shutil.rmtree(folder)
    assert fingerprint(phonoprime.load(moved, "cpu").model) == pytest.approx(expected, rel=1e-5)
    assert not any(str(tmp_path).encode() in file.read_bytes() for file in moved.iterdir())
    card = (moved / "README.md").read_text(encoding="utf-8")
    assert all(fact in card for fact in ("Chinese", "8 utterances", "Dev CER", "licence"))


def without_a_tensor(folder):
    tensors, _ = load_tensors(folder / "model.safetensors")
    del tensors["head.linear.bias"]
    save_tensors(folder / "model.safetensors", tensors)


def truncated(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:-200])


def edited(old, new):
    def edit(folder):
        manifest = folder / "phonoprime.json"
        manifest.write_bytes(manifest.read_bytes().replace(old, new))

    return edit


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (without_a_tensor, "lacks the tensor head.linear.bias"),
        (truncated("model.safetensors"), "model.safetensors is missing, truncated"),
        (truncated("ngrams.safetensors"), "ngrams.safetensors is missing, truncated"),
        (truncated("tokenizer.json"), "tokenizer.json is missing, truncated"),
        (truncated("phonoprime.json"), "phonoprime.json is missing, truncated"),
        (edited(b'"format_version": 1', b'"format_version": 2'), "format version 2.*Upgrade"),
        (edited(b'"top_width": 32', b'"top_width": 16'), "has shape"),
        (edited(b'"llama"', b'"unheard_of"'), "unheard_of"),
        (lambda folder: (folder / "phonoprime.json").unlink(), "has no phonoprime.json"),
    ],
)
def test_a_damaged_folder_fails_and_names_the_cause(chord_model, tmp_path, damage, cause):
    damage(folder := shutil.copytree(chord_model, tmp_path / "model"))
    with pytest.raises(phonoprime.PhonoprimeError, match=cause):
        phonoprime.load(folder)


def test_a_model_loads_by_its_hub_name(chord_model, tmp_path, monkeypatch):
    repository, commit = tmp_path / "models--someone--chords", "0" * 40
    shutil.copytree(chord_model, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert phonoprime.load("someone/chords").transcribe(tiny.speak("今天下雨")).text == "今天下雨"
    with pytest.raises(phonoprime.PhonoprimeError, match="could not be downloaded"):
        phonoprime.load("someone/else")


@pytest.mark.parametrize("own_tokens", [True, False])
def test_a_lora_model_is_merged_and_gives_the_same_numbers_elsewhere(paired, tmp_path, own_tokens):
    settings = {"llm.lora_rank": 2, "llm.extend_vocabulary": own_tokens, "compute.device": "cpu"}
    project = paired.having(settings, out=tmp_path / "run")
    moved = shutil.move(project.train().model, tmp_path / "moved")
    [head] = SYSTEMS["base+p2g"].with_fitted_head().stages
    with project.stages() as stages:
        unmerged = stages.task(replace(head.parents[0], parents=(head,))).model.eval()
        trained, _ = load_tensors(stages.trained(P2G).weights)
    assert all("lora_" in name or "trainable_tokens" in name for name in trained)
    assert any("lora_B" in name and tensor.any() for name, tensor in trained.items())
    assert any("trainable_tokens" in name for name in trained) == own_tokens
    assert not any("lora" in name for name in load_tensors(moved / "model.safetensors")[0])
    merged = phonoprime.load(moved, "cpu").model
    assert fingerprint(merged) == pytest.approx(fingerprint(unmerged), rel=1e-4)

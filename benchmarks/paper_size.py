"""XLS-R 300M and Qwen3.5-2B at their real sizes, with random weights and so with no download."""

import multiprocessing
import resource
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from benchmarks.inputs import Inputs, Result
from benchmarks.speed import decoding, training
from benchmarks.speed.contest import DEVICE, seconds_of
from benchmarks.speed.workload import workload
from phonoprime.config.load import load_config
from phonoprime.decoding.transcripts import decode_heard
from phonoprime.models.hardware import autocast
from phonoprime.models.vocabulary import Output
from phonoprime.text.g2p import load_g2p
from phonoprime.text.languages import get_language

XLS_R_300M = {
    "num_hidden_layers": 24,
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_attention_heads": 16,
    "conv_bias": True,
    "feat_extract_norm": "layer",
    "do_stable_layer_norm": True,
    "mask_time_prob": 0.075,
}
QWEN_3_5_2B = {
    "num_hidden_layers": 24,
    "hidden_size": 2048,
    "intermediate_size": 6144,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "linear_num_value_heads": 16,
    "tie_word_embeddings": True,
}
STEP_CLIPS = 2


def _write_backbones(encoder: Path, llm: Path, text: Path) -> None:
    transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**XLS_R_300M)).save_pretrained(encoder)
    config = transformers.Qwen3_5TextConfig(**QWEN_3_5_2B)
    with DEVICE:  # a CPU takes over a minute to draw them
        network = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    network.save_pretrained(llm)
    lines = text.read_text(encoding="utf-8").lower().splitlines()
    phonemes = [r.phonemes for r in load_g2p(get_language("en")).convert(lines[:1000])]
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(lines + phonemes, show_progress=False)
    tokenizer = Tokenizer.from_str(pieces.to_str())
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|end|>")
    wrapped.save_pretrained(llm)


def _at_paper_size(inputs: Inputs) -> Inputs:
    folder = inputs.scratch / "paper"
    encoder, llm, text = folder / "xls-r", folder / "qwen", inputs.corpus("english") / "text.txt"
    if not folder.exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
            apart.submit(_write_backbones, encoder, llm, text).result()
    return replace(inputs, scratch=folder, encoder=str(encoder), llm=str(llm), paper_size=True)


def on_gpu(inputs: Inputs) -> Iterator[Result]:
    if DEVICE.type != "cuda":
        sys.exit("error: this needs a GPU of 80 GB. Try paper-lora-step.")
    inputs = _at_paper_size(inputs)
    for compare in training.finetune, training.s2p, training.p2g, decoding.single, decoding.batch:
        yield from ({"name": f"paper-{compare.__name__}"} | result for result in compare(inputs))


def lora_step(inputs: Inputs) -> Iterator[Result]:
    """One step of the gpu-lora preset's fine-tuning, on two clips, and one clip decoded."""
    work = workload(_at_paper_size(inputs))
    names = {"encoder.name": work.config.encoder.name, "llm.name": work.config.llm.name}
    settings = {"preset": "gpu-lora", "data": dict(work.config.data), "finetune.batch": STEP_CLIPS}
    config = load_config(settings | names, None, str)
    trainer = training.trainer_of(replace(work, config=config), training.FINETUNE)
    model, losses = trainer.task.model, []
    step_seconds = seconds_of(lambda: losses.append(trainer.step(0)))
    clip = trainer.task.dev_examples()[0]

    @torch.no_grad()
    def decode() -> None:
        unguarded = config.decoding.model_copy(update={"guards": False})
        with autocast(DEVICE):
            decode_heard(model, model.eval().hear([clip.features]), Output.GRAPHEMES, unguarded)

    result = {
        "device": DEVICE.type,
        "parameters": sum(weight.numel() for weight in model.parameters()),
        "trained_parameters": sum(weight.numel() for weight in trainer.weights),
        "loss": losses[0],
        "step_audio_seconds": round(float(trainer.task.lengths[trainer.order[0]].sum()), 1),
        "step_seconds": round(step_seconds, 1),
        "decoded_audio_seconds": round(clip.utterance.seconds, 1),
        "decode_seconds": round(seconds_of(decode), 1),
        "peak_gb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 1),
    }
    if DEVICE.type == "cuda":
        result["peak_gpu_gb"] = round(torch.cuda.max_memory_allocated() / 1e9, 1)
    yield result

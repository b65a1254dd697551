"""Real clips and sentences, as a small corpus for us and as token ids for the baseline."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.inputs import Inputs
from phonoprime.config.load import load_config
from phonoprime.config.schema import Config
from phonoprime.corpora.utterance import Utterance
from phonoprime.models.hub import find_pretrained
from phonoprime.models.vocabulary import Vocabulary
from phonoprime.pipeline.materials import Materials
from phonoprime.preparation import Prepared, examine
from phonoprime.training.schedule import BatchOrder

STEPS = 3


@dataclass(frozen=True)
class Workload:
    config: Config
    folder: Path
    clips: list[Utterance]
    sentences: list[tuple[str, str]]
    test: list[Utterance]
    vocabulary: Vocabulary
    encoder: Path
    llm: Path


def _config(inputs: Inputs, **data: object) -> Config:
    names = {"encoder.name": inputs.encoder, "llm.name": inputs.llm}
    settings = {"preset": "paper", "data": {"language": "en", **data}, **names}
    if not inputs.paper_size:
        batches = {"ctc.batch": 8, "finetune.batch": 8, "p2g.batch": 16}
        settings |= batches | {"llm.extend_vocabulary": True}
    return load_config(settings, None, str)


@cache
def _english(inputs: Inputs) -> Prepared:
    corpus = inputs.corpus("english")
    config = _config(inputs, speech=corpus, text=[corpus / "text.txt"], max_sentences=4000)
    return examine(config.data)


def _typical_batches(lengths: list[float], batch: int) -> list[int]:
    """From an epoch as training plans it: a short batch, a middling one and a long one."""
    order = BatchOrder(np.array(lengths), batch, seed=0)
    epoch = [order[step] for step in range(order.batches_per_epoch)]
    size = max(map(len, epoch))  # batches are even, so none may be as large as asked
    full = sorted((b for b in epoch if len(b) == size), key=lambda b: sum(lengths[i] for i in b))
    return [i for step in range(STEPS) for i in full[(2 * step + 1) * len(full) // (2 * STEPS)]]


@cache
def workload(inputs: Inputs, stage: str = "finetune") -> Workload:
    data, folder = _english(inputs), inputs.scratch / stage
    folder.mkdir()
    text = folder / "text.txt"
    speech, dev, test = (folder / f"{split}.jsonl" for split in ("train", "dev", "test"))
    config = _config(inputs, speech=speech, dev=dev, test=[test], text=[text])
    chosen = _typical_batches([u.seconds for u in data.train], getattr(config, stage).batch)
    splits = {speech: [data.train[i] for i in chosen], dev: data.dev[:1], test: data.dev[-1:]}
    for path, utterances in splits.items():
        rows = ({"audio_filepath": str(u.audio), "text": u.text} for u in utterances)
        path.write_text("\n".join(map(json.dumps, rows)))
    chosen = _typical_batches([p.count(" ") for _, p in data.sentences], config.p2g.batch)
    text.write_text("\n".join(data.sentences[i][0] for i in chosen), encoding="utf-8")
    materials = Materials(config, folder / "cache", needs_llm=True)
    return Workload(
        config,
        folder,
        list(materials.data.train),
        list(materials.text),
        data.tests["test"],
        materials.vocabulary(phoneme_tokens=False),
        find_pretrained(inputs.encoder).folder,
        find_pretrained(inputs.llm).folder,
    )


def matrix_weights(work: Workload) -> tuple[float, int, int]:
    """The weights that a position is multiplied by: in the encoder, the LLM's layers, its head."""

    def count(module: torch.nn.Module) -> int:
        return sum(weight.numel() for weight in module.parameters() if weight.ndim > 1)

    configs = [transformers.AutoConfig.from_pretrained(path) for path in (work.encoder, work.llm)]
    with torch.device("meta"):
        encoder = transformers.AutoModel.from_config(configs[0]).encoder
        llm = transformers.AutoModelForCausalLM.from_config(configs[1])
    run = count(encoder) - configs[0].layerdrop * count(encoder.layers)
    return run, count(llm.model.layers), count(llm.lm_head)

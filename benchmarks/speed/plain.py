"""The baselines' training loops, in transformers and torch alone."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from benchmarks.inputs import Result
from benchmarks.speed.contest import DEVICE, DTYPE, Turn
from benchmarks.speed.workload import Workload
from phonoprime.corpora.audio import load_utterance
from phonoprime.models.vocabulary import Output

IGNORED, STACK = -100, 4
G = Output.GRAPHEMES

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def loop(model: nn.Module, loss_of: Callable[..., Tensor], examples: list[Any], batch: int) -> Turn:
    weights = [weight for weight in model.to(DEVICE).train().parameters() if weight.requires_grad]
    optimizer, chooser = torch.optim.AdamW(weights, 2e-5, fused=True), random.Random(0)

    passes = 1

    def accumulate(chosen: Sequence[Any]) -> None:
        for part in (chosen[first::passes] for first in range(passes)):
            with torch.autocast(DEVICE.type, DTYPE, enabled=torch.float32 != DTYPE):
                loss = loss_of(*zip(*part, strict=True))
            (loss / passes).backward()

    def step(chosen: Sequence[Any]) -> None:
        nonlocal passes
        while True:
            try:
                accumulate(chosen)
                break
            except torch.OutOfMemoryError:  # a user would settle on the fewest passes that fit
                if (passes := passes + 1) > len(chosen):
                    raise
                optimizer.zero_grad()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()

    def epoch() -> Result:
        chooser.shuffle(examples)
        for first in range(0, len(examples), batch):
            step(examples[first : first + batch])
        return {"passes": passes}

    step(examples[:1])
    return epoch


def ids(tokens: Sequence[int]) -> Tensor:
    return torch.tensor(tokens, device=DEVICE)


def padded(rows: Sequence[Tensor], value: float = 0) -> Tensor:
    return pad_sequence(list(rows), batch_first=True, padding_value=value)


def mask_of(rows: Sequence[Tensor]) -> Tensor:
    return padded([torch.ones(len(row), dtype=torch.long, device=DEVICE) for row in rows])


def labels_of(rows: Sequence[Tensor], targets: Sequence[list[int]]) -> Tensor:
    pairs = zip(rows, targets, strict=True)
    return padded([ids([IGNORED] * (len(row) - len(t)) + t) for row, t in pairs], IGNORED)


def audio_inputs(clips: Sequence[np.ndarray]) -> Any:
    extractor = transformers.Wav2Vec2FeatureExtractor(return_attention_mask=True)
    return extractor(list(clips), sampling_rate=16_000, padding=True, return_tensors="pt").to(
        DEVICE
    )


def load_encoder(kind: Any, work: Workload, **options: Any) -> Any:
    model = kind.from_pretrained(work.encoder, dtype=torch.float32, **options)
    model.freeze_feature_encoder()
    nn.init.zeros_(model.base_model.masked_spec_embed)  # some checkpoints leave it out
    return model


def load_llm(work: Workload, dtype: torch.dtype = torch.float32) -> Any:
    llm = transformers.AutoModelForCausalLM.from_pretrained(work.llm, dtype=dtype)
    if work.vocabulary.size > llm.get_input_embeddings().num_embeddings:
        llm.resize_token_embeddings(work.vocabulary.size, mean_resizing=False)
    return llm.to(DEVICE)


def s2p(work: Workload) -> Turn:
    inventory = ["", *sorted({phoneme for u in work.clips for phoneme in u.phonemes.split()})]
    head = {"vocab_size": len(inventory), "ignore_mismatched_sizes": True, "pad_token_id": 0}
    model = load_encoder(transformers.Wav2Vec2ForCTC, work, ctc_zero_infinity=True, **head)

    def loss_of(clips: Sequence[np.ndarray], labels: Sequence[list[int]]) -> Tensor:
        return model(**audio_inputs(clips), labels=padded(list(map(ids, labels)), IGNORED)).loss

    examples = [
        (load_utterance(u), list(map(inventory.index, u.phonemes.split()))) for u in work.clips
    ]
    return loop(model, loss_of, examples, work.config.ctc.batch)


def p2g(work: Workload) -> Turn:
    llm, vocabulary = load_llm(work), work.vocabulary

    def loss_of(prompts: Sequence[list[int]], targets: Sequence[list[int]]) -> Tensor:
        rows = [ids(prompt + target) for prompt, target in zip(prompts, targets, strict=True)]
        labels = labels_of(rows, targets)
        return llm(padded(rows), mask_of(rows), labels=labels, use_cache=False).loss

    examples = [
        (vocabulary.prompt(vocabulary.encode_phonemes(p), G), vocabulary.target(text, p, G))
        for text, p in work.sentences
    ]
    return loop(llm, loss_of, examples, work.config.p2g.batch)


def finetune(work: Workload) -> Turn:
    encoder, llm = load_encoder(transformers.Wav2Vec2Model, work), load_llm(work)
    embed, markers = llm.get_input_embeddings(), work.vocabulary.markers
    stacked, width = STACK * encoder.config.hidden_size, embed.embedding_dim
    projector = nn.Sequential(nn.Linear(stacked, width), nn.GELU(), nn.Linear(width, width))

    def loss_of(clips: Sequence[np.ndarray], targets: Sequence[list[int]]) -> Tensor:
        states = encoder(**audio_inputs(clips)).last_hidden_state
        states = states[:, : states.shape[1] // STACK * STACK].reshape(len(clips), -1, stacked)
        counts = [int(encoder._get_feat_extract_output_lengths(len(c))) // STACK for c in clips]
        rows = [
            torch.cat(
                [embed(ids(markers["start"])), audio[:count], embed(ids(markers[G] + target))]
            )
            for audio, count, target in zip(projector(states), counts, targets, strict=True)
        ]
        inputs = {"inputs_embeds": padded(rows), "attention_mask": mask_of(rows)}
        return llm(**inputs, labels=labels_of(rows, targets), use_cache=False).loss

    examples = [(load_utterance(u), work.vocabulary.target(u.text, "", G)) for u in work.clips]
    model = nn.ModuleList([encoder, projector, llm])
    return loop(model, loss_of, examples, work.config.finetune.batch)

"""The LLM's part of recognition, against `generate`.

Each clip is a prefix of random vectors, as many as the projector would make of it. Both sides
write as many tokens as its transcript has, which is what a trained model would do.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from benchmarks.inputs import Inputs, Result
from benchmarks.speed.contest import DEVICE, DTYPE, Turn, bandwidth, contest, fastest, matrix_rate
from benchmarks.speed.plain import STACK, load_llm
from benchmarks.speed.training import FRAMES_PER_SECOND
from benchmarks.speed.workload import Workload, matrix_weights, workload
from phonoprime.decoding.beam import Hypothesis, beam_search
from phonoprime.decoding.recorded import fastest_stepper
from phonoprime.models.batching import map_in_batches
from phonoprime.models.hardware import autocast, keep_freed_pages
from phonoprime.models.llm import LanguageModel
from phonoprime.models.vocabulary import VECTOR, Output
from phonoprime.recognition.inference import prepare_for_inference
from phonoprime.recognition.recognizer import BATCH_FRAMES

BEAM, NEVER = 3, -1


@dataclass(frozen=True)
class Clip:
    frames: int
    tokens: int

    @property
    def positions(self) -> int:
        return math.ceil(self.frames / STACK)

    def vectors(self, width: int) -> Tensor:
        generator = torch.Generator().manual_seed(self.frames)
        return 0.1 * torch.randn(self.positions, width, generator=generator).to(DEVICE)


def _clips(work: Workload, count: int) -> list[Clip]:
    lengths = [
        (round(u.seconds * FRAMES_PER_SECOND), work.vocabulary.target(u.text, "", Output.GRAPHEMES))
        for u in work.test[:count]
    ]
    return [Clip(frames, len(target)) for frames, target in lengths]


def ours(work: Workload, clips: list[Clip], frames: int) -> Turn:
    keep_freed_pages()
    llm = LanguageModel(load_llm(work), work.vocabulary).eval()
    prepare_for_inference(llm, wants_bf16=True)

    @torch.inference_mode()
    def decode(batch: list[Clip]) -> list[list[Hypothesis]]:
        vectors = torch.cat([clip.vectors(llm.width) for clip in batch])
        with autocast(DEVICE):
            stepper = fastest_stepper(llm, [[VECTOR] * clip.positions for clip in batch], vectors)
            return beam_search(stepper, [clip.tokens for clip in batch], NEVER, BEAM)

    def turn() -> None:
        map_in_batches(decode, clips, [clip.frames for clip in clips], frames)

    decode(clips[:1])
    return turn


def generate(work: Workload, clips: list[Clip], sizes: list[int]) -> Turn:
    llm, clips = load_llm(work, DTYPE), sorted(clips, key=lambda clip: -clip.frames)

    def decode(chosen: list[Clip], size: int) -> Result:
        for batch in (chosen[first : first + size] for first in range(0, len(chosen), size)):
            rows = [clip.vectors(llm.get_input_embeddings().embedding_dim) for clip in batch]
            ones = [torch.ones(len(row), dtype=torch.long, device=DEVICE) for row in rows]
            llm.generate(
                inputs_embeds=pad_sequence(rows, True, padding_side="left").to(DTYPE),
                attention_mask=pad_sequence(ones, True, padding_side="left"),
                num_beams=BEAM,
                max_new_tokens=max(clip.tokens for clip in batch),
                eos_token_id=None,
                pad_token_id=0,
            )
        return {"batch_size": size}

    decode(clips[-1:], 1)
    modes = {str(size): partial(decode, clips, size) for size in sizes}
    return modes[fastest(modes) if sizes[1:] else str(sizes[0])]


def single(inputs: Inputs) -> Iterator[Result]:
    work = workload(inputs)
    clips, (_, layers, head) = _clips(work, 6), matrix_weights(work)
    prefixes = 2 * layers * sum(clip.positions for clip in clips) / matrix_rate()
    steps = DTYPE.itemsize * (layers + head) * sum(clip.tokens - 1 for clip in clips) / bandwidth()
    sides = partial(ours, work, clips, 0), partial(generate, work, clips, [1])
    result = contest(*sides, len(clips), "clips a second", len(clips) / (prefixes + steps))
    yield result | {"bandwidth_gb_per_second": round(bandwidth() / 1e9)}


def batch(inputs: Inputs) -> Iterator[Result]:
    work = workload(inputs)
    sizes = [16, 64, 128] if inputs.paper_size else [4, 8, 16, 32]
    clips, (_, layers, head) = _clips(work, sizes[-1]), matrix_weights(work)
    products = sum(c.positions * layers + BEAM * (c.tokens - 1) * (layers + head) for c in clips)
    sides = partial(ours, work, clips, BATCH_FRAMES), partial(generate, work, clips, sizes)
    yield contest(*sides, len(clips), "clips a second", len(clips) * matrix_rate() / (2 * products))

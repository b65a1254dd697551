"""Let the LLM write sentences with nothing to transcribe."""

import torch

from phonoprime.decoding.stepper import Stepper
from phonoprime.models.hardware import autocast, device_of
from phonoprime.models.llm import LanguageModel
from phonoprime.models.vocabulary import Output

ROWS, MAX_TOKENS = 128, 64


@torch.no_grad()
def sample_sentences(llm: LanguageModel, count: int) -> list[str]:
    """Draws from torch's global generator."""
    sizes = [min(ROWS, count - done) for done in range(0, count, ROWS)]
    with autocast(device_of(llm.eval())):
        rows = [row for size in sizes for row in _sample(llm, size)]
    return [llm.vocabulary.decode(row, Output.GRAPHEMES) for row in rows]


def _sample(llm: LanguageModel, count: int) -> list[list[int]]:
    stepper = Stepper(llm, [llm.vocabulary.prompt([], Output.GRAPHEMES)] * count, None)
    running = written = [list[int]() for _ in range(count)]
    for _ in range(MAX_TOKENS):
        tokens = stepper.log_probs.exp().multinomial(1)[:, 0].tolist()
        rows = [row for row, token in enumerate(tokens) if token != llm.vocabulary.end]
        if not rows:
            break
        for row in rows:
            running[row].append(tokens[row])
        running = [running[row] for row in rows]
        stepper.advance(rows, [tokens[row] for row in rows])
    return written

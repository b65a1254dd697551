"""Three ways to hand what the encoder heard to the LLM."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import torch
from torch import Tensor, nn

from phonoprime.models.ctc import CtcHead, Run, heard_runs
from phonoprime.models.frames import Frames
from phonoprime.models.llm import LanguageModel, Sources

PROJECTOR_STACK = 4
CANDIDATES = 8  # phonemes kept of each posterior


@dataclass(frozen=True)
class Heard:
    """The encoder's states. What the head makes of them is computed on first use."""

    states: Frames
    head: CtcHead

    @cached_property
    def log_probs(self) -> Frames:
        return self.head(self.states)

    @cached_property
    def runs(self) -> list[list[Run]]:
        return heard_runs(self.log_probs)

    def run_means(self, frames: Frames) -> Tensor:
        """One row for each run of the whole batch: the mean of its frames."""
        stride, device = frames.values.shape[1], frames.values.device
        spans = [
            range(row * stride + run.start, row * stride + run.end)
            for row, runs in enumerate(self.runs)
            for run in runs
        ]
        members = torch.tensor([i for span in spans for i in span], dtype=torch.long, device=device)
        sizes = torch.tensor([len(span) for span in spans], dtype=torch.long, device=device)
        values = frames.values.flatten(0, 1)[members].float()
        sums = values.new_zeros(len(spans), values.shape[1])
        return sums.index_add(0, torch.repeat_interleave(sizes), values) / sizes[:, None]

    def candidates(self) -> tuple[Tensor, Tensor]:
        """Each run's likeliest places in the head's inventory, and weights that sum to one."""
        posteriors = self.run_means(self.log_probs)[:, 1:].softmax(dim=-1)
        weights, places = posteriors.topk(min(CANDIDATES, posteriors.shape[1]))
        return places, weights / weights.sum(dim=-1, keepdim=True)


class Projector(nn.Module):
    """The paper's join: stack four frames, then a two-layer GELU MLP."""

    def __init__(self, encoder_width: int, llm_width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(PROJECTOR_STACK * encoder_width, llm_width),
            nn.GELU(),
            nn.Linear(llm_width, llm_width),
        )

    def forward(self, heard: Heard, llm: LanguageModel) -> Sources:
        stacked = heard.states.stacked(PROJECTOR_STACK)
        return Sources.of_vectors(self.mlp(stacked.values)[stacked.valid()], stacked.lengths)


class Cascade(nn.Module):
    """The likeliest phonemes, as the text that P2G was trained on."""

    def __init__(self, encoder_width: int, llm_width: int) -> None:
        super().__init__()

    def forward(self, heard: Heard, llm: LanguageModel) -> Sources:
        return Sources([llm.vocabulary.encode_phonemes(heard.head.decode(r)) for r in heard.runs])


class Bridge(nn.Module):
    """One vector for each heard phoneme: the LLM's own embeddings, weighted by the posterior."""

    def __init__(self, encoder_width: int, llm_width: int) -> None:
        super().__init__()
        # Zero, so that the joined model starts as good as its halves.
        self.state_weight = nn.Parameter(torch.zeros(llm_width, encoder_width))

    def forward(self, heard: Heard, llm: LanguageModel) -> Sources:
        places, weights = heard.candidates()
        tokens = llm.vocabulary.encode_phonemes(" ".join(heard.head.inventory))
        vectors = blend(llm, torch.tensor(tokens, device=places.device)[places], weights)
        vectors = vectors + heard.run_means(heard.states) @ self.state_weight.T
        return Sources.of_vectors(vectors, [len(runs) for runs in heard.runs])


def blend(llm: LanguageModel, tokens: Tensor, weights: Tensor) -> Tensor:
    """The weighted sum of each row of phoneme tokens."""
    return (llm.embed(tokens) * weights[..., None]).sum(dim=-2)


ConnectorName = Literal["projector", "cascade", "bridge"]
CONNECTORS = {"projector": Projector, "cascade": Cascade, "bridge": Bridge}

"""Run the LLM one token at a time, over rows that beam search reorders and drops."""

import inspect
from collections.abc import Sequence

import torch
import transformers
from torch import Tensor
from torch.nn import functional as F

from phonoprime.decoding.cache import make_roomy, place_rows, reorder
from phonoprime.models.llm import LanguageModel


class Stepper:
    """`log_probs` always holds each row's distribution over its next token."""

    def __init__(
        self, llm: LanguageModel, prompts: Sequence[list[int]], vectors: Tensor | None
    ) -> None:
        self.llm = llm
        self.accepts = inspect.signature(llm.network.forward).parameters
        self.cache: transformers.Cache | None = None
        # Padding goes first: recurrent layers tolerate it there and nowhere else.
        self.mask = llm.pad([[1] * len(prompt) for prompt in prompts], side="left")
        self.log_probs = self._run(llm.embed(llm.pad(prompts, side="left"), vectors))
        self.slots = list(range(len(prompts)))  # each row's place in the cache
        make_roomy(self.cache)

    def advance(self, rows: list[int], tokens: list[int]) -> None:
        """Continue each of `rows`, which may repeat or omit rows, with its token."""
        parents = [self.slots[row] for row in rows]
        self.slots = place_rows(parents)
        by_slot = sorted(zip(self.slots, parents, tokens, strict=True))
        _, sources, placed_tokens = torch.tensor(by_slot, device=self.mask.device).T
        reorder(self.cache, sources)
        self.mask = F.pad(self.mask[sources], (0, 1), value=1)
        self.log_probs = self._run(self.llm.embed(placed_tokens[:, None]))[self.slots]

    def _run(self, embeddings: Tensor) -> Tensor:
        positions = (self.mask.cumsum(dim=1) - 1).clamp(min=0)[:, -embeddings.shape[1] :]
        log_probs, self.cache = self.forward(embeddings, self.mask, positions, self.cache)
        return log_probs

    def forward(
        self, embeddings: Tensor, mask: Tensor, positions: Tensor, cache: transformers.Cache | None
    ) -> tuple[Tensor, transformers.Cache]:
        # Models differ in which of these they take, and in what they call the cache.
        optional = {
            "position_ids": positions,
            "logits_to_keep": 1,
            "cache": cache,
            "past_key_values": cache,
        }
        output = self.llm.network(
            inputs_embeds=embeddings,
            attention_mask=mask,
            use_cache=True,
            **{name: value for name, value in optional.items() if name in self.accepts},
        )
        cache = next(part for part in output.values() if isinstance(part, transformers.Cache))
        return output.logits[:, -1].float().log_softmax(dim=-1), cache

"""Run the LLM one token at a time, over rows that beam search reorders and drops."""

import inspect
from collections.abc import Sequence

import torch
import transformers
from torch import Tensor
from torch.nn import functional as F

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

    def advance(self, rows: list[int], tokens: list[int]) -> None:
        """Continue each of `rows`, which may repeat or omit rows, with its token."""
        assert self.cache is not None
        kept = torch.tensor(rows, device=self.mask.device)
        if rows != list(range(len(self.mask))):
            self.cache.reorder_cache(kept)
        self.mask = F.pad(self.mask[kept], (0, 1), value=1)
        self.log_probs = self._run(self.llm.embed(kept.new_tensor(tokens)[:, None]))

    def _run(self, embeddings: Tensor) -> Tensor:
        positions = (self.mask.cumsum(dim=1) - 1).clamp(min=0)[:, -embeddings.shape[1] :]
        # Models differ in which of these they take, and in what they call the cache.
        optional = {
            "position_ids": positions,
            "logits_to_keep": 1,
            "cache": self.cache,
            "past_key_values": self.cache,
        }
        output = self.llm.network(
            inputs_embeds=embeddings,
            attention_mask=self.mask,
            use_cache=True,
            **{name: value for name, value in optional.items() if name in self.accepts},
        )
        self.cache = next(part for part in output.values() if isinstance(part, transformers.Cache))
        return output.logits[:, -1].float().log_softmax(dim=-1)

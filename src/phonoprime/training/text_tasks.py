"""Tasks that learn from text alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from phonoprime.decoding.transcripts import decode_sources
from phonoprime.models.connectors import blend
from phonoprime.models.hardware import device_of
from phonoprime.models.llm import LanguageModel, Sources
from phonoprime.models.noise import Noise, Posteriors
from phonoprime.models.vocabulary import Output
from phonoprime.preparation.pairs import Pairs, phoneme_counts
from phonoprime.text.languages import Language
from phonoprime.training.task import DEV_DECODING, Task, in_batches, text_error

# Keeps the bridge's LLM able to write sentences unprompted, which `adapt` rehearses on.
UNPROMPTED_SHARE = 0.05


@dataclass(frozen=True)
class Text:
    train: Pairs
    dev: Pairs
    language: Language


@dataclass(frozen=True)
class TextExample:
    text: str
    source: list[int] | Posteriors
    target: list[int]

    @property
    def positions(self) -> int:
        return len(self.source) + len(self.target)


class P2gTask(Task[TextExample]):
    """Phonemes to graphemes (equation 8)."""

    def __init__(self, llm: LanguageModel, text: Text, token_mask: float = 0.0) -> None:
        self.llm, self.text, self.token_mask = llm, text, token_mask
        self.model = nn.ModuleDict({"llm": llm})
        self.lengths = phoneme_counts(text.train)

    def source(self, phonemes: str, random: np.random.Generator) -> list[int] | Posteriors:
        return self.llm.vocabulary.encode_phonemes(phonemes)

    def sources(self, examples: Sequence[TextExample]) -> Sources:
        return Sources([e.source for e in examples if isinstance(e.source, list)])

    def example(self, index: int, turn: int, random: np.random.Generator) -> TextExample:
        return self._example(*self.text.train[index], random)

    def loss(self, examples: list[TextExample]) -> Tensor:
        outputs, targets = [Output.GRAPHEMES] * len(examples), [e.target for e in examples]
        return self.llm(self.sources(examples), outputs, targets, self.token_mask)

    def dev_examples(self) -> list[TextExample]:
        random = np.random.default_rng(0)
        return [self._example(*pair, random) for pair in self.text.dev]

    def dev_error(self, examples: list[TextExample], budget: int) -> float | None:
        references = [example.text for example in examples]
        return text_error(
            references, in_batches(self._decode, examples, budget), self.text.language
        )

    def _example(self, text: str, phonemes: str, random: np.random.Generator) -> TextExample:
        target = self.llm.vocabulary.target(text, phonemes, Output.GRAPHEMES)
        return TextExample(text, self.source(phonemes, random), target)

    def _decode(self, examples: list[TextExample]) -> list[str]:
        bounds = [2 * len(example.target) for example in examples]
        sources = self.sources(examples)
        decoded = decode_sources(self.llm, sources, Output.GRAPHEMES, bounds, DEV_DECODING)
        return [transcript.text for transcript in decoded]


class LanguageModellingTask(P2gTask):
    """The control for P2G: the same sentences in the same batches, with no phonemes."""

    def source(self, phonemes: str, random: np.random.Generator) -> list[int]:
        return []

    def dev_error(self, examples: list[TextExample], budget: int) -> None:
        return None


class NoisyP2gTask(P2gTask):
    """P2G from simulated posteriors. On dev it reads the real ones, where they are given."""

    def __init__(
        self, llm: LanguageModel, text: Text, noise: Noise, dev_heard: Sequence[Posteriors] = ()
    ) -> None:
        super().__init__(llm, text)
        self.noise, self.dev_heard = noise, dev_heard

    def source(self, phonemes: str, random: np.random.Generator) -> Posteriors:
        unprompted = random.random() < UNPROMPTED_SHARE
        tokens = [] if unprompted else self.llm.vocabulary.encode_phonemes(phonemes)
        return self.noise.simulate(tokens, random)

    def sources(self, examples: Sequence[TextExample]) -> Sources:
        heard = [e.source for e in examples if isinstance(e.source, Posteriors)]
        device = device_of(self.llm)
        tokens = torch.from_numpy(np.concatenate([h.tokens for h in heard])).to(device)
        weights = torch.from_numpy(np.concatenate([h.weights for h in heard])).to(device)
        return Sources.of_vectors(blend(self.llm, tokens, weights), [len(h) for h in heard])

    def dev_examples(self) -> list[TextExample]:
        examples = zip(super().dev_examples(), self.dev_heard, strict=True)
        return [TextExample(example.text, heard, example.target) for example, heard in examples]

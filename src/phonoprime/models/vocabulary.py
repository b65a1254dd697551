"""The LLM's tokens, and the one builder of prompts and targets for training and decoding."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from tokenizers import Tokenizer

VECTOR = -1  # stands in a prompt where a connector's vector goes
UNKNOWN_PHONEME = "?"


class Output(StrEnum):
    GRAPHEMES = "g"
    PHONEMES_FIRST = "p+g"


START = "start"
MARKER_TEXTS = {
    START: "Speech:",
    Output.GRAPHEMES.value: "\nTranscript:",
    Output.PHONEMES_FIRST.value: "\nPhonemes:",
}


@dataclass(frozen=True)
class Vocabulary:
    """Phoneme and marker tokens lie beyond the tokenizer's ids, so no text can produce them."""

    tokenizer: Tokenizer
    end: int
    markers: dict[str, list[int]]
    phoneme_tokens: dict[str, int]  # empty when the tokenizer spells phonemes out

    @cached_property
    def text_size(self) -> int:
        return self.tokenizer.get_vocab_size()

    @property
    def size(self) -> int:
        own = [*self.phoneme_tokens.values(), *(ids[-1] for ids in self.markers.values())]
        return max(self.text_size - 1, *own) + 1

    def describe(self) -> dict[str, Any]:
        return {"end": self.end, "markers": self.markers, "phoneme_tokens": self.phoneme_tokens}

    def encode_text(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def encode_phonemes(self, phonemes: str) -> list[int]:
        if not self.phoneme_tokens:
            return self.encode_text(phonemes)
        unknown = self.phoneme_tokens[UNKNOWN_PHONEME]
        return [self.phoneme_tokens.get(phoneme, unknown) for phoneme in phonemes.split()]

    def prompt(self, source: Sequence[int], output: Output) -> list[int]:
        return [*self.markers[START], *source, *self.markers[output]]

    def target(self, text: str, phonemes: str, output: Output) -> list[int]:
        graphemes = [*self.encode_text(text), self.end]
        if output is Output.GRAPHEMES:
            return graphemes
        return [*self.encode_phonemes(phonemes), *self.markers[Output.GRAPHEMES], *graphemes]

    def decode(self, tokens: Sequence[int], output: Output) -> str:
        """The grapheme part of what the LLM wrote."""
        tokens = list(tokens)
        if output is Output.PHONEMES_FIRST:
            marker = self.markers[Output.GRAPHEMES]
            starts = (i for i in range(len(tokens)) if tokens[i : i + len(marker)] == marker)
            tokens = tokens[next(starts, len(tokens)) + len(marker) :]
        return self.tokenizer.decode([token for token in tokens if token < self.text_size])

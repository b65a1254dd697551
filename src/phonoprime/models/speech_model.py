"""The parts of a recogniser, joined. Each part's tensors have the same names in every stage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from phonoprime.corpora.utterance import Utterance
from phonoprime.models.connectors import CONNECTORS, ConnectorName, Heard
from phonoprime.models.ctc import CtcHead
from phonoprime.models.encoders import Encoder
from phonoprime.models.llm import LanguageModel
from phonoprime.models.ngrams import Ngrams
from phonoprime.models.vocabulary import Output, Vocabulary

BOUND_FACTOR, BOUND_SLACK = 1.5, 6


@dataclass(frozen=True)
class Pace:
    """How dense the fastest training utterances are, which bounds how much the LLM may write."""

    phonemes_per_second: float
    tokens_per_phoneme: dict[str, float]

    @classmethod
    def measure(cls, utterances: Sequence[Utterance], vocabulary: Vocabulary) -> Pace:
        sample = utterances[:: max(1, len(utterances) // 2000)]
        pairs = [(utterance.text, utterance.phonemes or "") for utterance in sample]
        counts = np.array([max(1, len(phonemes.split())) for _, phonemes in pairs])

        def high(values: np.ndarray) -> float:
            return round(float(np.percentile(values, 95)), 3)

        tokens = {o.value: [len(vocabulary.target(*pair, o)) for pair in pairs] for o in Output}
        return cls(
            high(counts / [utterance.seconds for utterance in sample]),
            {output: high(lengths / counts) for output, lengths in tokens.items()},
        )

    def bound(self, phonemes: float, output: Output) -> int:
        return math.ceil(BOUND_FACTOR * phonemes * self.tokens_per_phoneme[output]) + BOUND_SLACK


class CtcModel(nn.Module):
    def __init__(self, encoder: Encoder, head: CtcHead) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def hear(self, features: Sequence[Tensor]) -> Heard:
        return Heard(self.encoder(features), self.head)


class SpeechLlm(CtcModel):
    def __init__(
        self,
        encoder: Encoder,
        head: CtcHead,
        connector: ConnectorName,
        llm: LanguageModel,
        pace: Pace,
    ) -> None:
        super().__init__(encoder, head)
        self.connector_name, self.pace = connector, pace
        self.connector: nn.Module = CONNECTORS[connector](encoder.width, llm.width)
        self.llm = llm
        self.ngrams: Ngrams | None = None

"""Tasks that learn from audio: CTC, and next-token prediction through a connector."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from phonoprime.config.schema import AugmentSettings
from phonoprime.corpora.utterance import Utterance
from phonoprime.decoding.transcripts import decode_heard
from phonoprime.models.ctc import Units, ctc_loss
from phonoprime.models.speech_model import CtcModel, SpeechLlm
from phonoprime.models.vocabulary import Output
from phonoprime.scoring import error_rate
from phonoprime.text.languages import Language
from phonoprime.training.augment import augment
from phonoprime.training.memory import position_bytes
from phonoprime.training.task import DEV_DECODING, Task, in_batches, text_error

BRIDGE_CTC_WEIGHT = 0.5
LLM_POSITIONS_PER_FRAME = 0.5


@dataclass(frozen=True)
class Speech:
    train: Sequence[Utterance]
    dev: Sequence[Utterance]
    features: Callable[[Utterance], Tensor]
    language: Language
    augment: AugmentSettings


@dataclass(frozen=True)
class SpeechExample:
    utterance: Utterance
    features: Tensor
    output: Output
    target: list[int]

    @property
    def positions(self) -> int:
        return len(self.features)


def labels_of(utterance: Utterance, units: Units) -> str:
    return (utterance.phonemes or "") if units == "phonemes" else utterance.text


class SpeechTask(Task[SpeechExample]):
    model: CtcModel

    def __init__(self, model: CtcModel, speech: Speech, outputs: Sequence[Output]) -> None:
        self.model, self.speech, self.outputs = model, speech, outputs
        self.lengths = np.array([utterance.seconds for utterance in speech.train])

    @abstractmethod
    def target(self, utterance: Utterance, output: Output) -> list[int]: ...

    def start_step(self, random: np.random.Generator) -> None:
        self.model.encoder.backbone.draw_layerdrop(random)

    def example(self, index: int, turn: int, random: np.random.Generator) -> SpeechExample:
        """The formats take turns, so that every batch mixes them."""
        utterance, output = self.speech.train[index], self.outputs[turn % len(self.outputs)]
        features = augment(self.speech.features(utterance), self.speech.augment, random)
        return SpeechExample(utterance, features, output, self.target(utterance, output))

    def dev_examples(self) -> list[SpeechExample]:
        features, output = self.speech.features, self.outputs[0]
        return [
            SpeechExample(u, features(u), output, self.target(u, output)) for u in self.speech.dev
        ]

    def dev_error(self, examples: list[SpeechExample], budget: int) -> float:
        references = [example.utterance.text for example in examples]
        return text_error(
            references, in_batches(self.decode, examples, budget), self.speech.language
        )

    def decode(self, examples: list[SpeechExample]) -> list[str]:
        heard = self.model.hear([example.features for example in examples])
        return [d.text for d in decode_heard(self.model, heard, self.outputs[0], DEV_DECODING)]


class CtcTask(SpeechTask):
    """S2P (equation 7), or the same loss on graphemes."""

    def __init__(self, model: CtcModel, speech: Speech) -> None:
        super().__init__(model, speech, [Output.GRAPHEMES])

    def target(self, utterance: Utterance, output: Output) -> list[int]:
        return self.model.head.encode(labels_of(utterance, self.model.head.units))

    def loss(self, examples: list[SpeechExample]) -> Tensor:
        heard = self.model.hear([example.features for example in examples])
        return ctc_loss(heard.log_probs, [example.target for example in examples])

    def dev_error(self, examples: list[SpeechExample], budget: int) -> float:
        if self.model.head.units == "graphemes":
            return super().dev_error(examples, budget)
        references = [labels_of(example.utterance, "phonemes") for example in examples]
        return error_rate(references, in_batches(self.decode, examples, budget), "wer")


class TranscriptionTask(SpeechTask):
    """Speech to graphemes (equation 3) or to phonemes first (equation 5)."""

    model: SpeechLlm

    def __init__(
        self, model: SpeechLlm, speech: Speech, outputs: Sequence[Output], token_mask: float = 0.0
    ) -> None:
        super().__init__(model, speech, outputs)
        self.token_mask = token_mask

    def position_bytes(self) -> float:
        llm = position_bytes(self.model.llm)
        return position_bytes(self.model.encoder) + LLM_POSITIONS_PER_FRAME * llm

    def target(self, utterance: Utterance, output: Output) -> list[int]:
        return self.model.llm.vocabulary.target(utterance.text, utterance.phonemes or "", output)

    def loss(self, examples: list[SpeechExample]) -> Tensor:
        model = self.model
        heard = model.hear([example.features for example in examples])
        outputs, targets = [e.output for e in examples], [e.target for e in examples]
        loss = model.llm(model.connector(heard, model.llm), outputs, targets, self.token_mask)
        if model.connector_name != "bridge":
            return loss
        # The bridge reads the head, which only this loss keeps true.
        phonemes = [model.head.encode(labels_of(e.utterance, "phonemes")) for e in examples]
        return loss + BRIDGE_CTC_WEIGHT * ctc_loss(heard.log_probs, phonemes)

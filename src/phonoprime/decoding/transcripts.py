"""From a batch of sources or of heard clips to text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from phonoprime.config.schema import DecodingSettings
from phonoprime.decoding.beam import Advisor, Hypothesis, beam_search, by_mean, by_total
from phonoprime.decoding.recorded import fastest_stepper
from phonoprime.models.connectors import Heard
from phonoprime.models.llm import LanguageModel, Sources
from phonoprime.models.ngrams import Ngrams
from phonoprime.models.speech_model import CtcModel, SpeechLlm
from phonoprime.models.vocabulary import Output

# The n-grams charge a token about this share of what a blind guess costs. Handing it back keeps
# them from favouring short texts.
REFUNDED_SHARE = 0.45


@dataclass(frozen=True)
class Decoded:
    text: str
    hit_bound: bool = False
    log_prob: float = 0.0
    runners_up: Sequence[Decoded] = ()  # only where the CTC head is to judge among them


def _advisor(ngrams: Ngrams, weight: float) -> Advisor:
    refund = REFUNDED_SHARE * math.log(ngrams.vocabulary.text_size)
    return lambda histories, tokens: weight * (ngrams.log_probs(histories, tokens) + refund)


def decode_sources(
    llm: LanguageModel,
    sources: Sources,
    output: Output,
    bounds: Sequence[int],
    settings: DecodingSettings,
    ngrams: Ngrams | None = None,
) -> list[Decoded]:
    vocabulary = llm.vocabulary
    advisor = _advisor(ngrams, settings.ngram_weight) if ngrams else None
    stepper = fastest_stepper(llm, llm.prompts(sources, [output] * len(bounds)), sources.vectors)
    # The mean favours a loop, whose tokens cost nothing unless n-grams charge for them. The total
    # favours a short text, which only the CTC head can turn down.
    ranking = by_total if settings.ctc_weight and not advisor else by_mean
    found = beam_search(
        stepper, bounds, vocabulary.end, settings.beam, settings.no_repeat_ngram, advisor, ranking
    )

    def read(hypothesis: Hypothesis) -> Decoded:
        tokens = hypothesis.tokens
        text = vocabulary.decode(tokens, output)
        return Decoded(text, tokens[-1] != vocabulary.end, hypothesis.log_prob)

    kept = settings.beam if settings.ctc_weight else 1
    return [replace(read(own[0]), runners_up=list(map(read, own[1:kept]))) for own in found]


def decode_heard(
    model: CtcModel, heard: Heard, output: Output, settings: DecodingSettings
) -> list[Decoded]:
    """With guards the LLM writes no more than the head heard; without, than the time allows."""
    if not isinstance(model, SpeechLlm):
        return [Decoded(model.head.decode(runs)) for runs in heard.runs]
    phonemes: list[float]
    if settings.guards:
        phonemes = [len(runs) for runs in heard.runs]
    else:
        per_frame = model.pace.phonemes_per_second * model.encoder.frame_seconds
        phonemes = [frames * per_frame for frames in heard.states.lengths]
    bounds = [model.pace.bound(count, output) if count else 1 for count in phonemes]
    sources = model.connector(heard, model.llm)
    decoded = decode_sources(model.llm, sources, output, bounds, settings, model.ngrams)
    return [text if count else Decoded("") for text, count in zip(decoded, phonemes, strict=True)]

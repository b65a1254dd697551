"""The data and backbones of one run, and fresh model parts made from them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from phonoprime.config.schema import COMPACT_LLM, TINY_ENCODER, Config
from phonoprime.corpora.utterance import Utterance
from phonoprime.models.connectors import ConnectorName
from phonoprime.models.ctc import CtcHead, Units, split_units
from phonoprime.models.encoders import Encoder, backbone_config, layer_count
from phonoprime.models.hardware import has_bf16, pick_device
from phonoprime.models.hub import find_pretrained
from phonoprime.models.llm import LanguageModel, check_is_causal_llm, compact_llm, pretrained_llm
from phonoprime.models.lora import add_lora
from phonoprime.models.speech_model import CtcModel, Pace, SpeechLlm
from phonoprime.models.tokenization import build_vocabulary, pretrained_tokenizer
from phonoprime.models.vocabulary import Vocabulary
from phonoprime.pipeline.features import FeatureCache
from phonoprime.pipeline.systems import Corpus
from phonoprime.preparation import prepare
from phonoprime.preparation.joining import as_long_as_speech
from phonoprime.preparation.pairs import Pairs
from phonoprime.preparation.stored import on_disk, pairs_of
from phonoprime.storage import digest
from phonoprime.training import ranks


class Materials:
    """Building one checks all the inputs, so that a mistake shows before any training."""

    def __init__(self, config: Config, cache: Path, needs_llm: bool) -> None:
        self.config, self.cache = config, cache
        self.device = pick_device(config.compute.device)
        self.data = ranks.once(lambda: on_disk(prepare(config.data, config.seed, cache), cache))
        self.dev = self.data.dev[:: -(-len(self.data.dev) // config.dev_utterances)]
        self.transcripts = pairs_of(self.data.train)
        self.text = self.data.sentences or self.transcripts
        self.encoder_source = self.llm_source = None
        if config.encoder.name != TINY_ENCODER:
            self.encoder_source = find_pretrained(config.encoder.name)
        self._encoder_layers = layer_count(backbone_config(config.encoder, self.encoder_source))
        if needs_llm and config.llm.name != COMPACT_LLM:
            self.llm_source = find_pretrained(config.llm.name)
            check_is_causal_llm(self.llm_source)
            pretrained_tokenizer(self.llm_source)
        self._vocabularies: dict[bool, Vocabulary] = {}
        self._digests: dict[Corpus, str] = {}

    @cached_property
    def hours(self) -> float:
        return sum(utterance.seconds for utterance in self.data.train) / 3600

    @cached_property
    def llm_text(self) -> Pairs:
        """An LM trained from scratch loses its place in a source longer than any it has read."""
        if self.llm_source:
            return self.text
        # Dev's lengths, so that runs on different amounts of speech share P2G.
        return as_long_as_speech(
            self.text, pairs_of(self.dev), self.data.language, self.config.seed
        )

    def vocabulary(self, phoneme_tokens: bool) -> Vocabulary:
        """With `phoneme_tokens`, it is extended whatever the settings say."""
        # The compact LM's own tokenizer has nothing to spell phonemes with.
        extend = phoneme_tokens or self.config.llm.extend_vocabulary or not self.llm_source
        if extend not in self._vocabularies:
            settings = self.config.llm.model_copy(update={"extend_vocabulary": extend})
            self._vocabularies[extend] = ranks.once(
                lambda: build_vocabulary(settings, self.llm_source, self.text, self.transcripts)
            )
        return self._vocabularies[extend]

    def new_llm(self, phoneme_tokens: bool) -> LanguageModel:
        vocabulary = self.vocabulary(phoneme_tokens)
        torch.manual_seed(self.config.seed)
        if not self.llm_source:
            return compact_llm(self.config.llm, vocabulary).to(self.device)
        llm = pretrained_llm(self.llm_source, vocabulary)
        if rank := self.config.llm.lora_rank:
            first_new = pretrained_tokenizer(self.llm_source)[0].get_vocab_size()
            add_lora(llm, rank, list(range(first_new, vocabulary.size)))
        return llm.to(self.device)

    def new_model(self, units: Units, connector: ConnectorName | None) -> CtcModel:
        """The same weights at every call: pretrained, or drawn from the seed."""
        torch.manual_seed(self.config.seed)
        settings, source = self.config.encoder, self.encoder_source
        encoder = Encoder(backbone_config(settings, source), settings, source)
        labels = (phonemes if units == "phonemes" else text for text, phonemes in self.transcripts)
        seen = {unit for line in labels for unit in split_units(line, units)}
        head = CtcHead(encoder.width, sorted(seen), units)
        if connector is None:
            return CtcModel(encoder, head).to(self.device)
        llm = self.new_llm(phoneme_tokens=connector == "bridge")
        pace = Pace.measure(self.data.train, llm.vocabulary)
        return SpeechLlm(encoder, head, connector, llm, pace).to(self.device)

    def feature_cache(self, encoder: Encoder) -> FeatureCache:
        key = [self._encoder_identity, self._encoder_layers, self.config.encoder.frozen_layers]
        folder = self.cache / f"features-{digest([*key, has_bf16(self.device.type)])}"
        return FeatureCache(encoder, folder, self.config.compute.cache_gigabytes)

    @property
    def _encoder_identity(self) -> str | int:
        return self.encoder_source.revision if self.encoder_source else self.config.seed

    @cached_property
    def encoder_recipe(self) -> dict[str, Any]:
        shape = self.config.encoder.model_dump(exclude={"name"})
        return shape | {"layers": self._encoder_layers, "weights": self._encoder_identity}

    def llm_recipe(self, phoneme_tokens: bool) -> dict[str, Any]:
        vocabulary, settings = self.vocabulary(phoneme_tokens), self.config.llm
        tokens = digest([vocabulary.describe(), vocabulary.tokenizer.to_str()])
        if self.llm_source:
            return {
                "weights": self.llm_source.revision,
                "lora": settings.lora_rank,
                "vocabulary": tokens,
            }
        return {"width": settings.width, "layers": settings.layers, "vocabulary": tokens}

    def pairs(self, corpus: Corpus) -> Pairs:
        return self.llm_text if corpus == "text" else self.transcripts

    def digest_of(self, corpus: Corpus) -> str:
        if corpus not in self._digests:
            rows = _heard(self.data.train) if corpus == "speech" else self.pairs(corpus)
            self._digests[corpus] = digest(rows)
        return self._digests[corpus]

    @cached_property
    def dev_digest(self) -> str:
        return digest(_heard(self.dev))


def _heard(utterances: Iterable[Utterance]) -> Iterator[tuple[str | None, ...]]:
    return ((u.audio_digest, u.text, u.phonemes) for u in utterances)

"""The one `Recognizer` behind the library and the commands."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from phonoprime.config.schema import MAX_BEAM, DecodingSettings
from phonoprime.corpora.audio import SAMPLE_RATE, load_utterance, read_audio
from phonoprime.corpora.utterance import Utterance
from phonoprime.decoding.transcripts import Decoded, decode_heard
from phonoprime.errors import PhonoprimeError
from phonoprime.models.batching import map_in_batches
from phonoprime.models.folder import Description, load_model
from phonoprime.models.hardware import autocast, pick_device
from phonoprime.models.speech_model import CtcModel
from phonoprime.progress import progress
from phonoprime.recognition.transcript import Segment, Transcript
from phonoprime.text.languages import get_language
from phonoprime.text.normalize import normalize

BATCH_FRAMES = 12_000  # four minutes of audio
UTTERANCES_IN_MEMORY = 64


class Recognizer:
    def __init__(self, model: CtcModel, description: Description) -> None:
        self.model, self.description = model.eval(), description
        self.language = get_language(description.language)

    def transcribe(self, audio: str | os.PathLike[str], beam: int | None = None) -> Transcript:
        [segment] = self.recognize([read_audio(Path(audio))], beam)
        return Transcript(segment.text, (segment,))

    def recognize(self, clips: Sequence[np.ndarray], beam: int | None = None) -> list[Segment]:
        """Each clip, of 16 kHz samples, as one segment."""
        decoded = self.decode([self.model.encoder.features(clip) for clip in clips], beam)
        return [
            Segment(0.0, len(clip) / SAMPLE_RATE, transcript.text, transcript.hit_bound)
            for clip, transcript in zip(clips, decoded, strict=True)
        ]

    def recognize_utterances(
        self,
        utterances: Sequence[Utterance],
        beam: int | None = None,
        cached_features: Callable[[Utterance], Tensor] | None = None,
    ) -> dict[str, str]:
        """A corpus's hypotheses, by id."""
        features = cached_features or (lambda u: self.model.encoder.features(load_utterance(u)))
        waiting = iter(sorted(utterances, key=lambda utterance: -utterance.seconds))
        texts = {}
        with progress("recognising", len(utterances)) as advance:
            while chunk := list(islice(waiting, UTTERANCES_IN_MEMORY)):
                decoded = self.decode([features(utterance) for utterance in chunk], beam)
                texts |= {u.id: d.text for u, d in zip(chunk, decoded, strict=True)}
                advance(len(chunk))
        return {utterance.id: texts[utterance.id] for utterance in utterances}

    @torch.no_grad()
    def decode(self, features: Sequence[Tensor], beam: int | None = None) -> list[Decoded]:
        settings = self._settings(beam)

        def decode_batch(batch: list[Tensor]) -> list[Decoded]:
            with autocast(next(self.model.parameters()).device):
                heard = self.model.hear(batch)
                decoded = decode_heard(self.model, heard, self.description.output, settings)
            return [replace(d, text=normalize(d.text, self.language)) for d in decoded]

        return map_in_batches(decode_batch, features, list(map(len, features)), BATCH_FRAMES)

    def _settings(self, beam: int | None) -> DecodingSettings:
        if beam is None:
            return self.description.decoding
        if not 1 <= beam <= MAX_BEAM:
            raise PhonoprimeError(f"the beam is {beam}. Give a number from 1 to {MAX_BEAM}.")
        return self.description.decoding.model_copy(update={"beam": beam})


def load(model: str | os.PathLike[str], device: str = "auto") -> Recognizer:
    """Open a model folder."""
    network, description = load_model(Path(model))
    return Recognizer(network.to(pick_device(device)), description)

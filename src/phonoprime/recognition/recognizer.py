"""The one `Recognizer` behind the library, the commands and the server."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from phonoprime.config.schema import MAX_BEAM, DecodingSettings
from phonoprime.corpora.audio import SAMPLE_RATE, load_utterance
from phonoprime.corpora.utterance import Utterance
from phonoprime.decoding.transcripts import Decoded, decode_heard
from phonoprime.errors import PhonoprimeError
from phonoprime.models.batching import map_in_batches
from phonoprime.models.folder import Description, find_model, load_model
from phonoprime.models.hardware import (
    autocast,
    bound_kernel_caches,
    device_of,
    pick_device,
    return_freed_pages,
)
from phonoprime.models.speech_model import CtcModel
from phonoprime.models.weights import is_large
from phonoprime.progress import progress
from phonoprime.recognition.cutting import Piece, cut, stitch
from phonoprime.recognition.hotwords import Hotwords
from phonoprime.recognition.inference import prepare_for_inference
from phonoprime.recognition.rescoring import rescore
from phonoprime.recognition.sources import Audio, AudioStream
from phonoprime.recognition.timing import Aligner
from phonoprime.recognition.transcript import Segment, Transcript, join_words, split_words
from phonoprime.text.g2p import G2P, load_g2p
from phonoprime.text.languages import get_language
from phonoprime.text.normalize import normalize

BATCH_FRAMES = 12_000  # four minutes of audio
UTTERANCES_IN_MEMORY = 64
PIECES_IN_MEMORY = 16


@dataclass(frozen=True)
class Reply:
    text: str
    hit_bound: bool
    log_probs: np.ndarray  # the head's: frames, labels


class Recognizer:
    def __init__(
        self, model: CtcModel, description: Description, lexicon: Path | None, folder: Path = Path()
    ) -> None:
        self.model, self.description = model.eval(), description
        self.lexicon, self.folder = lexicon, folder
        self.language = get_language(description.language)
        # In bf16 a clip's batch can tip a near tie, so only models that need its speed use it.
        self.wants_bf16 = is_large(model, ignoring=model.encoder.backbone.frozen_modules())
        self._decoding = threading.Lock()  # recorded steps keep their state between calls

    def transcribe(
        self,
        audio: Audio,
        *,
        sample_rate: int = SAMPLE_RATE,
        hotwords: Iterable[str] = (),
        beam: int | None = None,
        vad: bool = True,
    ) -> Transcript:
        """`audio` is a path, a binary file, or an array of samples at `sample_rate`."""
        stream = AudioStream(audio, sample_rate)
        segments = list(self._segments(stream, hotwords, beam, vad))
        return Transcript.of(segments, self.language, stream.seconds)

    def segments(
        self,
        audio: Audio,
        *,
        sample_rate: int = SAMPLE_RATE,
        hotwords: Iterable[str] = (),
        beam: int | None = None,
        vad: bool = True,
    ) -> Iterator[Segment]:
        """Like `transcribe`, but reads the audio only as fast as its segments are taken."""
        return self._segments(AudioStream(audio, sample_rate), hotwords, beam, vad)

    def transcribe_all(
        self,
        recordings: Iterable[Audio],
        *,
        hotwords: Iterable[str] = (),
        beam: int | None = None,
        vad: bool = True,
    ) -> Iterator[Transcript | PhonoprimeError]:
        """A result for each recording, in order. They share batches, and one error spoils one."""
        streams = [AudioStream(audio) for audio in recordings]
        errors: dict[int, PhonoprimeError] = {}

        def pieces(index: int) -> Iterator[tuple[int, Piece]]:
            try:
                yield from ((index, piece) for piece in cut(streams[index], vad))
            except PhonoprimeError as error:
                errors[index] = error
            yield index, Piece(np.zeros(0, np.float32))  # so that a silent one has its turn too

        numbered = chain.from_iterable(map(pieces, range(len(streams))))
        results = self._in_chunks(numbered, Hotwords(hotwords, self.aligner), beam)
        for index, own in groupby(results, key=lambda result: result[0]):
            segments = list(stitch((result[1:] for result in own), self.language))
            yield errors.get(index) or Transcript.of(
                segments, self.language, streams[index].seconds
            )

    def recognize(
        self, pieces: Sequence[tuple[Piece, Hotwords]], beam: int | None = None
    ) -> list[Segment]:
        """Each piece as one segment, whoever it came from."""
        sounding = [piece for piece, _ in pieces if len(piece.samples)]
        replies = iter(
            self._decode([self.model.encoder.features(p.samples) for p in sounding], beam)
        )
        return [
            self._segment(piece, next(replies), hotwords)
            if len(piece.samples)
            else Segment(piece.start, piece.start, "", ())
            for piece, hotwords in pieces
        ]

    def recognize_utterances(
        self,
        utterances: Sequence[Utterance],
        beam: int | None = None,
        cached_features: Callable[[Utterance], Tensor] | None = None,
    ) -> dict[str, str]:
        """A corpus's hypotheses, by id. Each utterance is decoded whole."""
        features = cached_features or (lambda u: self.model.encoder.features(load_utterance(u)))
        waiting = iter(sorted(utterances, key=lambda utterance: -utterance.seconds))
        texts: dict[str, str] = {}
        with progress("recognising", len(utterances)) as advance:
            while chunk := list(islice(waiting, UTTERANCES_IN_MEMORY)):
                replies = self._decode([features(utterance) for utterance in chunk], beam)
                texts |= {u.id: reply.text for u, reply in zip(chunk, replies, strict=True)}
                advance(len(chunk))
        return {utterance.id: texts[utterance.id] for utterance in utterances}

    @cached_property
    def g2p(self) -> G2P:
        return load_g2p(self.language, self.description.g2p, self.lexicon)

    @cached_property
    def aligner(self) -> Aligner:
        head = self.model.head
        return Aligner(head, self.language, self.g2p if head.units == "phonemes" else None)

    def _segments(
        self, stream: AudioStream, terms: Iterable[str], beam: int | None, vad: bool
    ) -> Iterator[Segment]:
        results = self._in_chunks(enumerate(cut(stream, vad)), Hotwords(terms, self.aligner), beam)
        return stitch((result[1:] for result in results), self.language)

    def _in_chunks(
        self, numbered: Iterator[tuple[int, Piece]], hotwords: Hotwords, beam: int | None
    ) -> Iterator[tuple[int, Piece, Segment]]:
        while chunk := list(islice(numbered, PIECES_IN_MEMORY)):
            segments = self.recognize([(piece, hotwords) for _, piece in chunk], beam)
            yield from ((*item, segment) for item, segment in zip(chunk, segments, strict=True))
            if len(chunk) == PIECES_IN_MEMORY:
                return_freed_pages()

    def _segment(self, piece: Piece, reply: Reply, hotwords: Hotwords) -> Segment:
        alignment = self.aligner.align(split_words(reply.text, self.language), reply.log_probs)
        alignment = hotwords.apply(alignment, reply.log_probs)
        words = alignment.timed(self.model.encoder.frame_seconds, piece.start, piece.seconds)
        text = join_words(alignment.words, self.language)
        return Segment(piece.start, piece.start + piece.seconds, text, words, reply.hit_bound)

    @torch.inference_mode()
    def _decode(self, features: Sequence[Tensor], beam: int | None) -> list[Reply]:
        settings = self._settings(beam)

        def decode_batch(batch: list[Tensor]) -> list[Reply]:
            with self._decoding, autocast(device_of(self.model), wanted=self.wants_bf16):
                heard = self.model.hear(batch)
                decoded = decode_heard(self.model, heard, self.description.output, settings)
                rows = heard.log_probs.rows()
            return [reply(best, row.cpu()) for best, row in zip(decoded, rows, strict=True)]

        def reply(best: Decoded, log_probs: Tensor) -> Reply:
            if best.runners_up:
                best = rescore(best, log_probs, self.aligner, settings.ctc_weight)
            return Reply(normalize(best.text, self.language), best.hit_bound, log_probs.numpy())

        return map_in_batches(decode_batch, features, list(map(len, features)), BATCH_FRAMES)

    def _settings(self, beam: int | None) -> DecodingSettings:
        if beam is None:
            return self.description.decoding
        if not 1 <= beam <= MAX_BEAM:
            raise PhonoprimeError(f"the beam is {beam}. Give a number from 1 to {MAX_BEAM}.")
        return self.description.decoding.model_copy(update={"beam": beam})


def load(model: str | os.PathLike[str], device: str = "auto") -> Recognizer:
    """Open a model folder, or a model on the Hugging Face Hub by its name."""
    bound_kernel_caches()
    recognizer = load_trainable(model, device)
    prepare_for_inference(recognizer.model, recognizer.wants_bf16)
    return recognizer


def load_trainable(model: str | os.PathLike[str], device: str = "auto") -> Recognizer:
    """Like `load`, but slower to recognise, since its weights may still change."""
    folder = find_model(os.fspath(model))
    network, description = load_model(folder)
    lexicon = folder / description.lexicon if description.lexicon else None
    return Recognizer(network.to(pick_device(device)), description, lexicon, folder)

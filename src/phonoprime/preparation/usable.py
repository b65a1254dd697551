"""Which utterances a model can learn from, and what is suspect about the others."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from phonoprime.corpora.utterance import Entry, Problem, Utterance
from phonoprime.preparation.splits import Splits
from phonoprime.text.g2p import G2P

MIN_SECONDS = 0.1
CTC_FRAMES_PER_SECOND = 25
SUSPECT_RATE_FACTOR = 4  # how far from the corpus's median speaking rate is worth a look


def within_length(utterances: list[Utterance], max_seconds: float) -> Iterator[Entry]:
    for utterance in utterances:
        length = f"{utterance.id} lasts {utterance.seconds:.2f} s"
        if utterance.seconds > max_seconds:
            message = f"{length}, over the limit of {max_seconds:g} s; cut it or raise max_seconds"
            yield Problem("overlong audio", utterance.origin, message, dropped=True)
        elif utterance.seconds < MIN_SECONDS:
            message = f"{length}, under the limit of {MIN_SECONDS} s"
            yield Problem("audio too short", utterance.origin, message, dropped=True)
        else:
            yield utterance


def with_phonemes(
    utterances: list[Utterance], g2p: G2P, cache: Path | None, keep_partial: bool = False
) -> Iterator[Entry]:
    """Fill in the phonemes that the corpus does not give itself."""
    texts = [utterance.text for utterance in utterances if not utterance.phonemes]
    readings = iter(g2p.convert(texts, cache))
    for utterance in utterances:
        if utterance.phonemes:
            yield replace(utterance, phonemes=g2p.respell(utterance.phonemes))
            continue
        reading = next(readings)
        kept = bool(reading.phonemes) and (keep_partial or not reading.unreadable)
        if reading.unreadable or not kept:
            message = (
                f"{g2p.name} cannot read {reading.unreadable or utterance.text!r}; "
                "spell it out, or add it to a --lexicon"
            )
            yield Problem("unreadable characters", utterance.origin, message, dropped=not kept)
        if kept:
            yield replace(utterance, phonemes=reading.phonemes)


def alignable(utterances: list[Utterance]) -> Iterator[Entry]:
    """Leave out what would make the CTC loss infinite, and point at unusual speaking rates."""
    rates = [frames_needed((u.phonemes or "").split()) / u.seconds for u in utterances]
    usual = statistics.median(rates or [0])
    for utterance, rate in zip(utterances, rates, strict=True):
        message = (
            f"{utterance.id} has {rate:.1f} phonemes a second, where the median is {usual:.1f}; "
            "check that the transcript matches the audio"
        )
        if rate > CTC_FRAMES_PER_SECOND:
            yield Problem("transcript too long", utterance.origin, message, dropped=True)
            continue
        if rate > usual * SUSPECT_RATE_FACTOR:
            yield Problem("transcript too long", utterance.origin, message)
        elif rate < usual / SUSPECT_RATE_FACTOR:
            yield Problem("transcript too short", utterance.origin, message)
        yield utterance


def without_duplicates(utterances: list[Utterance]) -> Iterator[Entry]:
    """Keep one of each repeated clip. That loses no speech, so it does not count as dropping."""
    first: dict[str, Utterance] = {}
    for utterance in utterances:
        earlier = first.setdefault(utterance.audio_digest, utterance)
        if earlier is utterance:
            yield utterance
        elif earlier.text == utterance.text:
            yield Problem("duplicate", utterance.origin, f"it repeats {earlier.origin}; used once")
        else:
            message = f"{earlier.origin} has the same audio with another transcript"
            yield Problem("conflicting transcripts", utterance.origin, message)
            yield utterance


def overlaps(train: list[Utterance], held_out: Splits) -> Iterator[Problem]:
    """Name the held-out clips, sentences and speakers that an earlier split has too."""
    clips: dict[str, tuple[str, Utterance]] = {}
    sentences: dict[str, tuple[str, Utterance]] = {}
    speakers = {utterance.speaker for utterance in train} - {""}
    for name, split in [("train", train), *held_out.items()]:
        for utterance in split:
            clip = clips.setdefault(utterance.audio_digest, (name, utterance))
            sentence = sentences.setdefault(utterance.text, (name, utterance))
            what, (other, earlier) = ("audio", clip) if clip[0] != name else ("sentence", sentence)
            if other != name:
                message = f"this {name} {what} is also in {other}, at {earlier.origin}"
                yield Problem(f"{what} overlap", utterance.origin, message)
            if name != "train" and utterance.speaker in speakers:
                speakers.remove(utterance.speaker)
                message = f"{name} speaker {utterance.speaker} is also in train"
                yield Problem("speaker overlap", utterance.origin, message)


def frames_needed(labels: Sequence[str]) -> int:
    """CTC needs a frame for each label, and a blank between two equal ones."""
    return len(labels) + sum(a == b for a, b in itertools.pairwise(labels))

"""Roughly what training with the `cpu` preset costs on two cores."""

from dataclasses import dataclass

# Fitted to the bridge's Mandarin and English runs in docs/results.md.
MINUTES_PER_HOUR = 3.7
MINUTES_PER_THOUSAND_SENTENCES, MINUTES_PER_MILLION_PHONEMES = 0.17, 3.6
MIN_MINUTES, MAX_TEXT_MINUTES = 6.0, 250.0  # the preset bounds each stage's steps
FEATURE_GIGABYTES_PER_HOUR = 0.276
MEMORY_GIGABYTES = 6.0


@dataclass(frozen=True)
class Estimate:
    minutes: float
    memory_gigabytes: float
    disk_gigabytes: float


def estimate(hours: float, sentences: int, text_phonemes: int) -> Estimate:
    text_minutes = sentences / 1e3 * MINUTES_PER_THOUSAND_SENTENCES
    text_minutes += text_phonemes / 1e6 * MINUTES_PER_MILLION_PHONEMES
    minutes = max(MIN_MINUTES, hours * MINUTES_PER_HOUR + min(text_minutes, MAX_TEXT_MINUTES))
    return Estimate(minutes, MEMORY_GIGABYTES, hours * FEATURE_GIGABYTES_PER_HOUR)

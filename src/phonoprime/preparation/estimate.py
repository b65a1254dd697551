"""Roughly what training with the `cpu` preset costs on two cores."""

from dataclasses import dataclass

FEATURE_MINUTES_PER_HOUR = 4.0
TRAINING_MINUTES_PER_HOUR = 6.0
MINUTES_PER_MILLION_TEXT_PHONEMES = 14.0
FEATURE_GIGABYTES_PER_HOUR = 0.276
MEMORY_GIGABYTES = 5.0


@dataclass(frozen=True)
class Estimate:
    minutes: float
    memory_gigabytes: float
    disk_gigabytes: float


def estimate(hours: float, text_phonemes: int) -> Estimate:
    speech_minutes = hours * (FEATURE_MINUTES_PER_HOUR + TRAINING_MINUTES_PER_HOUR)
    text_minutes = text_phonemes / 1e6 * MINUTES_PER_MILLION_TEXT_PHONEMES
    disk = hours * FEATURE_GIGABYTES_PER_HOUR
    return Estimate(speech_minutes + text_minutes, MEMORY_GIGABYTES, disk)

"""Which frames of a recording hold speech."""

from functools import cache
from typing import Any

import numpy as np
import torch

from phonoprime.corpora.audio import SAMPLE_RATE
from phonoprime.extras import import_without_telemetry

FRAME = 512  # samples; the detector's own
FRAME_SECONDS = FRAME / SAMPLE_RATE
SPEECH_PROBABILITY = 0.3  # low: passing noise on costs time, but dropping speech loses words
FAINT_DECIBELS = -50
STEADY_DECIBELS = 12
DETECTOR_PEAK, MAX_GAIN = 0.5, 100


def levels(samples: np.ndarray) -> np.ndarray:
    """Each frame's level, in decibels below full scale."""
    frames = np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME)
    return 10 * np.log10(frames.var(axis=1) + 1e-12)


def is_audible(samples: np.ndarray) -> np.ndarray:
    return levels(samples) > FAINT_DECIBELS


def is_speech(samples: np.ndarray) -> np.ndarray:
    # The detector misses speech that was recorded very quietly.
    gain = np.clip(DETECTOR_PEAK / (np.abs(samples).max(initial=0) + 1e-9), 1, MAX_GAIN)
    return _detector().audio_forward(samples * np.float32(gain)) > SPEECH_PROBABILITY


def rises_and_falls(samples: np.ndarray) -> bool:
    """Whether there is a sound that is neither faint nor a steady hiss or hum."""
    whole = levels(samples[: len(samples) // FRAME * FRAME])
    return len(whole) > 0 and whole.max() > max(FAINT_DECIBELS, whole.min() + STEADY_DECIBELS)


@cache
def _detector() -> Any:
    threads = torch.get_num_threads()
    silero = import_without_telemetry("silero_vad")
    torch.set_num_threads(threads)  # importing it sets one thread for the whole process
    return silero.load_silero_vad(sequence=True)

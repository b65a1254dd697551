"""Augmentation of cached features, so that it costs no pass through the frozen layers."""

import numpy as np
import torch
from torch import Tensor

from phonoprime.config.schema import AugmentSettings

MASK_FRAMES = 10


def augment(features: Tensor, settings: AugmentSettings, random: np.random.Generator) -> Tensor:
    """Change a clip's tempo, then zero spans of its frames and some of its channels."""
    frames, width = features.shape
    if settings.stretch:
        tempo = random.uniform(1 - settings.stretch, 1 + settings.stretch)
        features = features[torch.from_numpy(np.arange(0, frames, tempo).astype(np.int64))]
    starts = np.flatnonzero(random.random(len(features)) < settings.time_mask / MASK_FRAMES)
    channels = (random.random(width) >= settings.channel_mask) / (1 - settings.channel_mask)
    features = features * torch.from_numpy(channels).float()
    for start in starts:
        features[start : start + MASK_FRAMES] = 0
    return features

"""The frozen layers' output, computed once per clip and kept on disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from phonoprime.corpora.audio import load_utterance
from phonoprime.corpora.utterance import Utterance
from phonoprime.models.encoders import Encoder
from phonoprime.progress import note, progress
from phonoprime.storage import replacing
from phonoprime.training import ranks


class FeatureCache:
    """Files are named by the audio's content, so subsets and moved corpora share them."""

    def __init__(self, encoder: Encoder, folder: Path, max_gigabytes: float) -> None:
        self.encoder, self.folder = encoder, folder
        folder.mkdir(parents=True, exist_ok=True)
        ranks.wait_for_all()
        used = ranks.once(lambda: sum(path.stat().st_size for path in folder.glob("*.npy")))
        self.room = (max_gigabytes * 1e9 - used) / ranks.count()

    def __call__(self, utterance: Utterance) -> Tensor:
        path = self._path(utterance)
        if path.exists():
            return torch.from_numpy(np.load(path))
        features = self.encoder.features(load_utterance(utterance)).cpu()
        self.room -= features.nbytes
        if self.room >= 0:
            with replacing(path) as draft, draft.open("wb") as file:
                np.save(file, features.numpy())
        return features

    def fill(self, utterances: Sequence[Utterance]) -> None:
        """Each process computes its share, and waits for the others."""
        own = range(len(utterances))[ranks.own_share()]
        missing = [index for index in own if not self._path(utterances[index]).exists()]
        with progress("frozen layers", len(missing)) as advance:
            for index in missing:
                if self.room <= 0:
                    note("The feature cache is at compute.cache_gigabytes; the rest is recomputed.")
                    break
                self(utterances[index])
                advance(1)
        ranks.wait_for_all()

    def _path(self, utterance: Utterance) -> Path:
        return self.folder / f"{utterance.audio_digest}.npy"

"""Fit the bridge's `Noise` to what the S2P model does on speech that it was not trained on."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor
from torch.nn import functional as F

from phonoprime.corpora.utterance import Utterance
from phonoprime.models.batching import map_in_batches
from phonoprime.models.hardware import autocast, device_of
from phonoprime.models.noise import DELETED, Noise, Posteriors
from phonoprime.models.speech_model import SpeechLlm
from phonoprime.text.g2p import phoneme_parts
from phonoprime.training import ranks
from phonoprime.training.speech_tasks import Speech

RIVALS = 32
BATCH_SECONDS = 160
# Observed confusions outweigh the fitted ones once a phoneme has been misheard this often.
PRIOR_CONFUSIONS = 10.0


@torch.no_grad()
def hear_dev(model: SpeechLlm, speech: Speech) -> list[Posteriors]:
    tokens = _head_tokens(model)

    def hear(utterances: list[Utterance]) -> list[Posteriors]:
        with autocast(device_of(model)):
            heard = model.eval().hear([speech.features(utterance) for utterance in utterances])
            places, weights = heard.candidates()
        counts = [len(runs) for runs in heard.runs]
        rows = zip(places.cpu().split(counts), weights.float().cpu().split(counts), strict=True)
        return [Posteriors(tokens[places.numpy()], weights.numpy()) for places, weights in rows]

    def hear_share(own: list[Utterance]) -> list[Posteriors]:
        return map_in_batches(hear, own, [utterance.seconds for utterance in own], BATCH_SECONDS)

    return ranks.share_out(hear_share, speech.dev)


def calibrate(model: SpeechLlm, speech: Speech, dev_heard: Sequence[Posteriors]) -> Noise:
    vocabulary = model.llm.vocabulary
    tokens = np.array(sorted(vocabulary.phoneme_tokens.values()))
    seen = Counter(t for u in speech.train for t in vocabulary.encode_phonemes(u.phonemes or ""))
    candidates = dev_heard[0].weights.shape[1]
    confusions = np.zeros((len(tokens), len(tokens)), dtype=np.float32)
    outcomes, insertions = [], []
    for utterance, heard in zip(speech.dev, dev_heard, strict=True):
        for true, row in _align(vocabulary.encode_phonemes(utterance.phonemes or ""), heard):
            if true is None:
                insertions.append(heard.weights[row])
            elif row is None:
                outcomes.append((seen[true], DELETED, np.zeros(candidates, dtype=np.float32)))
            else:
                place = [*heard.tokens[row].tolist(), true].index(true)
                outcomes.append((seen[true], place, heard.weights[row]))
                confusions[true - tokens[0], heard.tokens[row] - tokens[0]] += heard.weights[row]
    outcomes.sort(key=lambda outcome: outcome[0])
    counts, places, weights = map(np.array, zip(*outcomes, strict=True))
    frequency = np.array([seen[token] for token in tokens.tolist()])
    rank = np.searchsorted(counts, frequency, "left") + np.searchsorted(counts, frequency, "right")
    rivals = _rival_log_odds(model, confusions, frequency).topk(min(RIVALS, len(tokens)))
    return Noise(
        phoneme_tokens=tokens,
        rivals=tokens[rivals.indices.numpy()],
        rival_log_odds=rivals.values.numpy(),
        rarity=rank / (2 * len(counts)),
        weights=weights,
        true_places=places,
        inserted_weights=np.array(insertions, dtype=np.float32).reshape(-1, candidates),
    )


def _head_tokens(model: SpeechLlm) -> np.ndarray:
    return np.array(model.llm.vocabulary.encode_phonemes(" ".join(model.head.inventory)))


def _align(true: list[int], heard: Posteriors) -> Iterator[tuple[int | None, int | None]]:
    """Pair each true token with its row of `heard`; None marks a deletion or an insertion."""
    for block in Levenshtein.opcodes(true, heard.tokens[:, 0].tolist()):
        spoken, rows = (
            true[block.src_start : block.src_end],
            range(block.dest_start, block.dest_end),
        )
        if block.tag == "insert":
            yield from ((None, row) for row in rows)
        elif block.tag == "delete":
            yield from ((token, None) for token in spoken)
        else:
            yield from zip(spoken, rows, strict=True)


def _rival_log_odds(model: SpeechLlm, confusions: np.ndarray, frequency: np.ndarray) -> Tensor:
    """Dev is too small to show every pair, so a few likeness weights generalise from it."""
    impossible = torch.eye(len(frequency), dtype=torch.bool) | torch.tensor(frequency == 0)
    observed = torch.tensor(confusions).masked_fill(impossible, 0)
    likeness = _likeness(model, frequency)
    weights = torch.zeros(likeness.shape[-1], requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=30, line_search_fn="strong_wolfe")

    def log_odds() -> Tensor:
        return (likeness @ weights).masked_fill(impossible, -1e4).log_softmax(dim=1)

    def objective() -> Tensor:
        optimizer.zero_grad()
        loss = (weights.square().sum() * 0.01 - (observed * log_odds()).sum()) / (
            1 + observed.sum()
        )
        loss.backward()
        return loss

    optimizer.step(objective)
    return (observed + PRIOR_CONFUSIONS * log_odds().detach().exp()).clamp(min=1e-30).log()


def _likeness(model: SpeechLlm, frequency: np.ndarray) -> Tensor:
    """Phonemes, rivals, measures: how alike the head's rows are, frequency, and shared parts."""
    phoneme_tokens, size = model.llm.vocabulary.phoneme_tokens, len(frequency)
    rows = torch.zeros(size, model.encoder.width)
    head_rows = model.head.linear.weight[1:].detach().cpu()
    rows[_head_tokens(model) - min(phoneme_tokens.values())] = F.normalize(
        head_rows - head_rows.mean(0)
    )
    measures = [rows @ rows.T, torch.tensor(frequency).float().log1p().expand(size, size)]
    parts = [
        phoneme_parts(phoneme) for phoneme in sorted(phoneme_tokens, key=phoneme_tokens.__getitem__)
    ]
    for kind in range(max(map(len, parts))):
        values = np.array([p[kind] if kind < len(p) else str(i) for i, p in enumerate(parts)])
        measures.append(torch.tensor(values[:, None] == values).float())
    return torch.stack(measures, dim=-1)

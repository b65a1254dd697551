"""Carve dev and test sets out of a corpus that gives none, and take subsets by hours."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Sequence

from phonoprime.corpora.utterance import Utterance

HELD_OUT_SHARE = 0.1
MAX_HELD_OUT = 500
# Holding out whole speakers is given up when it would leave less than this share to train on.
MIN_TRAIN_SHARE = 0.5
MIN_TRAIN_SHARE_WITH_SHARED_SPEAKERS = 0.6

Splits = dict[str, list[Utterance]]


def carve(utterances: list[Utterance], names: Sequence[str]) -> Splits:
    """Choose the named sets from normalised utterances; no seed and no order affects the choice.

    Each set gets speakers of its own if the corpus can afford that; failing that the sets share
    their held-out speakers; failing that they are chosen by sentence.
    """
    size = min(max(1, round(len(utterances) * HELD_OUT_SHARE)), MAX_HELD_OUT)
    apart = _by_speaker(utterances, names, size)
    if _train_share(utterances, apart) >= MIN_TRAIN_SHARE:
        return apart
    pool = _by_speaker(utterances, ["pool"], size * len(names))["pool"]
    shared = _by_sentence(pool, names, len(pool), spare=0)
    if _train_share(utterances, shared) >= MIN_TRAIN_SHARE_WITH_SHARED_SPEAKERS:
        return shared
    return _by_sentence(utterances, names, size, spare=1)


def take_hours(utterances: list[Utterance], hours: float, seed: int) -> list[Utterance]:
    """A seeded subset of about `hours`, in corpus order; a larger one holds every smaller one."""
    chosen, seconds = set(), 0.0
    for utterance in sorted(utterances, key=lambda u: _shuffled(f"{seed} {u.id}")):
        if seconds >= hours * 3600:
            break
        chosen.add(utterance.id)
        seconds += utterance.seconds
    return [utterance for utterance in utterances if utterance.id in chosen]


def _by_speaker(utterances: list[Utterance], names: Sequence[str], size: int) -> Splits:
    counts = Counter(utterance.speaker for utterance in utterances if utterance.speaker)
    # Small speakers come first: more voices are held out for the same amount of speech.
    speakers = iter(sorted(counts, key=lambda s: (max(counts[s], size // 2), _shuffled(s))))
    splits = {}
    for name in names:
        chosen, total = set(), 0
        while total < size * 0.75 and (speaker := next(speakers, None)):
            chosen.add(speaker)
            total += counts[speaker]
        splits[name] = [utterance for utterance in utterances if utterance.speaker in chosen]
    return splits


def _by_sentence(
    utterances: list[Utterance], names: Sequence[str], size: int, spare: int
) -> Splits:
    """Deal sentences to the sets in turn until each has `size` utterances; keep `spare` back."""
    counts = Counter(utterance.text for utterance in utterances)
    sentences = sorted(counts, key=_shuffled)[spare:]
    owners, sizes = {}, dict.fromkeys(names, 0)
    for sentence in sentences:
        name = min(names, key=sizes.__getitem__)
        if sizes[name] >= size:
            break
        owners[sentence] = name
        sizes[name] += counts[sentence]
    return {name: [u for u in utterances if owners.get(u.text) == name] for name in names}


def _train_share(utterances: list[Utterance], splits: Splits) -> float:
    if not utterances or not all(splits.values()):
        return 0.0
    held_out = {utterance.text for utterance in itertools.chain(*splits.values())}
    return sum(utterance.text not in held_out for utterance in utterances) / len(utterances)


def _shuffled(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()

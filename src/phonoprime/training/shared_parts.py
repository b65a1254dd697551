"""Let rare tokens learn from common ones that sound alike.

While a stage trains, each row of a table is its own vector plus one for each of its parts, such
as a syllable's initial, final and tone. The sums are then written back into a plain table.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import parametrize

from phonoprime.models.ctc import CtcHead
from phonoprime.models.vocabulary import Vocabulary
from phonoprime.preparation.pairs import Pairs
from phonoprime.text.g2p import phoneme_parts

Parts = Mapping[int, Sequence[str]]
SENTENCES_FOR_READINGS = 200_000


class AddParts(nn.Module):
    def __init__(self, table: Tensor, parts: Parts, spread: float) -> None:
        super().__init__()
        names = sorted({name for row in parts.values() for name in row})
        ids = {name: index for index, name in enumerate(names)}
        rows = [[ids[name] for name in parts.get(row, ())] for row in range(len(table))]
        self.members = torch.tensor([index for row in rows for index in row], device=table.device)
        self.starts = torch.tensor([0, *accumulate(map(len, rows[:-1]))], device=table.device)
        self.vectors = nn.Parameter(spread * torch.randn(len(names), table.shape[1]).to(table))

    def forward(self, table: Tensor) -> Tensor:
        return table + F.embedding_bag(self.members, self.vectors, self.starts, mode="sum")


@contextmanager
def sharing_parts(layers: Sequence[Any], parts: Parts, spread: float = 0) -> Iterator[None]:
    """`layers` hold one tied weight. With `spread`, rows that share parts also start alike."""
    if not any(parts.values()):
        yield
        return
    table = layers[0].weight
    add_parts = AddParts(table, parts, spread)
    for layer in layers:
        parametrize.register_parametrization(layer, "weight", add_parts)
    yield
    for layer in layers:
        parametrize.remove_parametrizations(layer, "weight", leave_parametrized=False)
    with torch.no_grad():
        table.copy_(add_parts(table))


def head_parts(head: CtcHead) -> Parts:
    if head.units != "phonemes":
        return {}
    return {head.ids[label]: phoneme_parts(label) for label in head.inventory}


def token_parts(vocabulary: Vocabulary, pairs: Pairs) -> Parts:
    """Where one character is one syllable, it also shares the parts of its commonest reading."""
    sounds = {p: (p, *phoneme_parts(p)) for p in vocabulary.phoneme_tokens if phoneme_parts(p)}
    parts = {vocabulary.phoneme_tokens[p]: ("kind:phoneme", *sound) for p, sound in sounds.items()}
    readings: Counter[tuple[str, str]] = Counter()
    for text, phonemes in islice(pairs, SENTENCES_FOR_READINGS if sounds else 0):
        if len(text) == len(syllables := phonemes.split()):
            readings.update(zip(text, syllables, strict=True))
    for (character, syllable), _ in readings.most_common():
        token = vocabulary.tokenizer.token_to_id(character)
        if token is not None and syllable in sounds:
            parts.setdefault(token, sounds[syllable])
    return parts

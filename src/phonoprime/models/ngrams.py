"""A Kneser-Ney model of the text's tokens: it remembers the rare names that a small LLM forgets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch

from phonoprime.models.vocabulary import Vocabulary
from phonoprime.models.weights import load_tensors, save_tensors, tensor_named
from phonoprime.preparation.pairs import Pairs

ORDER = 4
MAX_SENTENCES, MAX_TOKENS = 300_000, 8_000_000  # a larger text is sampled, to bound the file
DISCOUNTS = np.array([0.0, 0.8, 1.2, 1.5])  # of a count of 0, 1, 2 and more
NEW_TEXT_SHARE = 0.2
# N-grams are stored by their hashes, so these two are part of the model folder's format.
EMPTY, MULTIPLIER = 0x2545F4914F6CDD1D, -0x61C8864680B583EB


def _extended(hashes: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    return (hashes ^ (hashes >> 29) ^ tokens) * MULTIPLIER


def _look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, absent: float) -> np.ndarray:
    places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], absent)


def _sorted(keys: list[np.ndarray], values: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    order = (joined := np.concatenate(keys)).argsort()
    return joined[order], np.concatenate(values, dtype=np.float32)[order]


@dataclass(frozen=True)
class Table:
    ngrams: np.ndarray  # hashes, ascending
    shares: np.ndarray  # of its context's probability, which each n-gram keeps
    contexts: np.ndarray
    leftovers: np.ndarray  # the share that each context leaves to the next shorter one

    @classmethod
    def count(cls, sentences: Iterable[list[int]], end: int) -> Table:
        """Sentences are parted by `end`, so often that no n-gram spans two."""
        padded = chain.from_iterable([end] * (ORDER - 1) + [*tokens, end] for tokens in sentences)
        stream = np.fromiter(islice(padded, MAX_TOKENS), np.int64)
        hashes = [np.full_like(stream, EMPTY)]  # by length: of the n-gram that ends at each place
        for _ in range(ORDER):
            hashes.append(_extended(np.roll(hashes[-1], 1), stream))
        places = np.flatnonzero((stream != end) | (np.roll(stream, 1) != end))
        ngrams, shares, contexts, leftovers = [], [], [], []
        for length in range(ORDER, 0, -1):
            keys, first, counts = np.unique(
                hashes[length][places], return_index=True, return_counts=True
            )
            places = places[first]  # so a shorter n-gram counts its distinct longer ones
            before, context = np.unique(hashes[length - 1][places - 1], return_inverse=True)
            totals, discounts = np.bincount(context, counts), DISCOUNTS.take(counts, mode="clip")
            ngrams.append(keys)
            shares.append((counts - discounts) / totals[context])
            contexts.append(before)
            leftovers.append(np.bincount(context, discounts) / totals)
        return cls(*_sorted(ngrams, shares), *_sorted(contexts, leftovers))

    def probabilities(self, contexts: np.ndarray, tokens: np.ndarray, size: int) -> np.ndarray:
        """`contexts` is lengths by rows, and `tokens` rows by candidates."""
        shares = _look_up(self.ngrams, self.shares, _extended(contexts[..., None], tokens), 0)
        leftovers = _look_up(self.contexts, self.leftovers, contexts[..., None], 1)
        probabilities = np.full(tokens.shape, 1 / size)
        for share, leftover in zip(shares, leftovers, strict=True):
            probabilities = share + leftover * probabilities
        return probabilities


@dataclass(frozen=True)
class Ngrams:
    """A mixture: the training text's table, then one for each text that `adapt` added."""

    vocabulary: Vocabulary
    tables: tuple[Table, ...] = ()

    def with_text(self, pairs: Pairs) -> Ngrams:
        chosen = np.random.default_rng(0).permutation(len(pairs))[:MAX_SENTENCES].tolist()
        sentences = (self.vocabulary.encode_text(pairs[index][0]) for index in chosen)
        return Ngrams(self.vocabulary, (*self.tables, Table.count(sentences, self.vocabulary.end)))

    def log_probs(self, histories: Sequence[tuple[int, ...]], tokens: np.ndarray) -> np.ndarray:
        """Of each row of candidate tokens, after that row's history."""
        opening = (self.vocabulary.end,) * (ORDER - 1)
        contexts = np.full((ORDER, len(histories)), EMPTY)
        for column in np.array([(opening + history)[1 - ORDER :] for history in histories]).T:
            contexts[1:] = _extended(contexts[:-1], column)
        size = self.vocabulary.text_size
        first, *added = (table.probabilities(contexts, tokens, size) for table in self.tables)
        if not added:
            return np.log(first)
        return np.log((1 - NEW_TEXT_SHARE) * first + NEW_TEXT_SHARE * np.mean(added, axis=0))

    def save(self, path: Path) -> None:
        tensors = {
            f"{number}.{name}": torch.from_numpy(array)
            for number, table in enumerate(self.tables)
            for name, array in vars(table).items()
        }
        save_tensors(path, tensors)

    @classmethod
    def load(cls, path: Path, vocabulary: Vocabulary) -> Ngrams:
        tensors, names = load_tensors(path)[0], [field.name for field in fields(Table)]
        numbers = range(max(1, -(-len(tensors) // len(names))))
        tables = (
            Table(*(tensor_named(f"{number}.{name}", tensors, path).numpy() for name in names))
            for number in numbers
        )
        return cls(vocabulary, tuple(tables))

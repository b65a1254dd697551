"""Join short sentences, for a text whose lines are all shorter than the speech's utterances."""

from collections.abc import Sequence
from typing import overload

import numpy as np

from phonoprime.preparation.pairs import Pair, Pairs, phoneme_counts
from phonoprime.text.g2p.tool import between_words
from phonoprime.text.languages import Language

JOINED_SHARE = 0.4
MAX_OVERRUN = 1.25  # how far a long utterance may pass the text's long sentences


class JoinedSentences(Sequence[Pair]):
    """Row `i` joins the sentences `order[edges[i] : edges[i + 1]]`, when it is asked for."""

    def __init__(
        self, sentences: Pairs, order: np.ndarray, edges: np.ndarray, language: Language
    ) -> None:
        self.sentences, self.order, self.edges = sentences, order, edges
        self.text_gap, self.phoneme_gap = " " if language.spaced else "", between_words(language)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @overload
    def __getitem__(self, index: int) -> Pair: ...
    @overload
    def __getitem__(self, index: slice) -> list[Pair]: ...
    def __getitem__(self, index: int | slice) -> Pair | list[Pair]:
        row = range(len(self))[index]
        if isinstance(row, range):
            return [self[place] for place in row]
        members = self.order[self.edges[row] : self.edges[row + 1]].tolist()
        texts, phonemes = zip(*(self.sentences[member] for member in members), strict=True)
        return self.text_gap.join(texts), self.phoneme_gap.join(phonemes)


def as_long_as_speech(sentences: Pairs, utterances: Pairs, language: Language, seed: int) -> Pairs:
    """Each sentence once: alone or, if too few are long enough, in a random run of several."""
    lengths, reach = phoneme_counts(sentences), np.percentile(phoneme_counts(utterances), 95)
    if reach <= MAX_OVERRUN * np.percentile(lengths, 99):
        return sentences
    random = np.random.default_rng(seed)
    order, joined = random.permutation(len(lengths)), int(JOINED_SHARE * len(lengths))
    wanted = random.uniform(np.percentile(lengths, 90), reach, joined)
    ends = np.searchsorted(lengths[order[:joined]].cumsum(), wanted.cumsum())
    edges = np.union1d(np.append(ends, 0), np.arange(joined, len(lengths) + 1))
    return JoinedSentences(sentences, order, edges, language)

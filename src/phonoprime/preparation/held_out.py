"""Recognise dev and test sentences in the training text, however that text was cut."""

from collections.abc import Iterable

from phonoprime.text.languages import Language
from phonoprime.text.normalize import normalize
from phonoprime.text.sentences import split_sentences

# Anything shorter ("yes", "thank you") must match a whole sentence, or it would wipe the text.
MIN_CONTAINED_WORDS = 4
MIN_CONTAINED_CHARACTERS = 6


class HeldOutSentences:
    """`sentence in held_out` takes time in proportion to the normalised sentence's length.

    It is true if the sentence equals or holds a held-out transcript or one of its sentences, or
    is itself a part of such a transcript.
    """

    def __init__(self, transcripts: Iterable[str], language: Language) -> None:
        self._spaced = language.spaced
        self._size = MIN_CONTAINED_WORDS if language.spaced else MIN_CONTAINED_CHARACTERS
        self._sentences = {
            normalize(piece, language)
            for transcript in transcripts
            for piece in (transcript, *split_sentences(transcript))
        }
        self._starting_with: dict[str, list[str]] = {}
        self._holding: dict[str, list[str]] = {}
        for sentence in self._sentences:
            windows, padded = self._windows(sentence), self._padded(sentence)
            for window in windows[:1]:
                self._starting_with.setdefault(window, []).append(padded)
            for window in set(windows):
                self._holding.setdefault(window, []).append(padded)

    def __contains__(self, sentence: str) -> bool:
        windows, padded = self._windows(sentence), self._padded(sentence)
        if not windows:
            return sentence in self._sentences
        starts = self._starting_with.keys() & windows
        return any(
            held_out in padded for start in starts for held_out in self._starting_with[start]
        ) or any(padded in held_out for held_out in self._holding.get(windows[0], ()))

    def _windows(self, sentence: str) -> list[str]:
        if not self._spaced:
            return [sentence[i : i + self._size] for i in range(len(sentence) - self._size + 1)]
        words = sentence.split()
        return [" ".join(words[i : i + self._size]) for i in range(len(words) - self._size + 1)]

    def _padded(self, sentence: str) -> str:
        return f" {sentence} " if self._spaced else sentence  # so that only whole words match

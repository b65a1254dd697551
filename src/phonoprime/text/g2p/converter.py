"""From sentences to readings: the lexicon first, then the cache, then the tool."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from phonoprime.progress import progress
from phonoprime.text.g2p.cache import Cache
from phonoprime.text.g2p.letters import Letters, LexiconOnly
from phonoprime.text.g2p.lexicon import Lexicon
from phonoprime.text.g2p.tool import Reading, Tool, between_words, join_readings
from phonoprime.text.g2p.workers import Workers

BLOCK_SENTENCES = 20_000  # bounds working memory, and the work that a kill loses
MAX_PIECE_CHARACTERS = 1000  # of unspaced text; tools slow down or fail on much more


class G2P:
    def __init__(self, name: str, tool: Tool, lexicon: Lexicon | None = None) -> None:
        self.name = name
        self._tool = tool
        self._lexicon = lexicon

    def convert(self, sentences: Sequence[str], cache: Path | None = None) -> list[Reading]:
        """One reading for each normalised sentence. `cache` is a folder to keep readings in."""
        if len(sentences) <= BLOCK_SENTENCES:
            return self._convert(sentences, cache, lambda _: None)
        with progress("G2P", len(sentences)) as advance:
            return self._convert(sentences, cache, advance)

    def respell(self, phonemes: str) -> str:
        return self._tool.respell(phonemes)

    def _convert(
        self, sentences: Sequence[str], cache: Path | None, advance: Callable[[int], None]
    ) -> list[Reading]:
        spaced, separator = self._tool.language.spaced, between_words(self._tool.language)
        store = Cache(cache, self._tool) if cache else None
        readings: list[Reading] = []
        known: dict[str, Reading] = {}
        with Workers(self._tool) as workers:
            for start in range(0, len(sentences), BLOCK_SENTENCES):
                block = [self._words(text) for text in sentences[start : start + BLOCK_SENTENCES]]
                new = dict.fromkeys(word for words in block for word in words if word not in known)
                known |= self._read_words(new, store, workers)
                readings += (join_readings([known[w] for w in words], separator) for words in block)
                if not spaced:  # words recur, whole sentences do not
                    known.clear()
                advance(len(block))
        return readings

    def _words(self, sentence: str) -> list[str]:
        if self._tool.language.spaced:
            return sentence.split()
        starts = range(0, len(sentence), MAX_PIECE_CHARACTERS)
        return [sentence[start : start + MAX_PIECE_CHARACTERS] for start in starts]

    def _read_words(
        self, words: Iterable[str], store: Cache | None, workers: Workers
    ) -> dict[str, Reading]:
        entries = self._lexicon.entries if self._lexicon else {}
        pieces_of = {word: self._pieces(word) for word in words}
        wanted = dict.fromkeys(piece for pieces in pieces_of.values() for piece in pieces)
        known = {piece: Reading(entries[piece], "") for piece in wanted if piece in entries}
        if store:
            known |= store.find(piece for piece in wanted if piece not in entries)
        if missing := [piece for piece in wanted if piece not in known]:
            fresh = dict(zip(missing, workers.read_all(missing), strict=True))
            known |= fresh
            if store:
                store.store(fresh)
        return {word: join_readings([known[p] for p in pieces_of[word]]) for word in pieces_of}

    def _pieces(self, word: str) -> list[str]:
        """Cut a word into what the lexicon reads and what the tool does."""
        lexicon, spaced = self._lexicon, self._tool.language.spaced
        if not lexicon or (spaced and not lexicon.is_letter_table):
            return [word]
        pieces = lexicon.segment(word)
        # A real tool would take the fragments of a word for words.
        divisible = not spaced or isinstance(self._tool, Letters | LexiconOnly)
        return pieces if divisible or all(p in lexicon.entries for p in pieces) else [word]

"""Grapheme-to-phoneme conversion."""

from collections.abc import Sequence
from pathlib import Path

from phonoprime.text.g2p.espeak import Espeak
from phonoprime.text.g2p.pinyin import Pinyin, phoneme_parts
from phonoprime.text.g2p.tool import WORD_BOUNDARY, Reading, join_readings
from phonoprime.text.languages import Language

__all__ = ["G2P", "WORD_BOUNDARY", "Reading", "load_g2p", "phoneme_parts"]


class G2P:
    def __init__(self, language: Language, name: str) -> None:
        self.name = name
        self._tool = Pinyin() if name == "pinyin" else Espeak(language)

    def convert(self, sentences: Sequence[str], cache: Path | None = None) -> list[Reading]:
        pieces = list({piece for sentence in sentences for piece in sentence.split()})
        known = dict(zip(pieces, self._tool.read_all(pieces), strict=True))
        return [
            join_readings((known[piece] for piece in sentence.split()), f" {WORD_BOUNDARY} ")
            for sentence in sentences
        ]


def load_g2p(language: Language, tool: str = "auto", lexicon: Path | None = None) -> G2P:
    default = "pinyin" if language.code == "zh" else "espeak"
    return G2P(language, default if tool == "auto" else tool)

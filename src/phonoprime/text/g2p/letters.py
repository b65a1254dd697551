"""The last resorts, for languages that no tool knows."""

import regex

from phonoprime.text.g2p.tool import Reading, Tool

_LETTER = regex.compile(r"[\p{L}\p{M}']")
_SILENT = regex.compile("[·\u200c\u200d]")


class Letters(Tool):
    """Each letter or combining mark stands for a phoneme of its own."""

    parallel = False

    def read(self, piece: str) -> Reading:
        return Reading(" ".join(_LETTER.findall(piece)), _SILENT.sub("", _LETTER.sub("", piece)))


class LexiconOnly(Tool):
    """Whatever the lexicon lacks is unreadable."""

    parallel = False

    def read(self, piece: str) -> Reading:
        return Reading("", _SILENT.sub("", piece))

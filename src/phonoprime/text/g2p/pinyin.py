"""Toned pinyin, one phoneme a syllable: zhong1, lv4, and le5 for the neutral tone."""

import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from zipfile import BadZipFile

from phonoprime.errors import PhonoprimeError
from phonoprime.extras import import_extra
from phonoprime.text.g2p.tool import Reading, Tool, join_readings, unsupported
from phonoprime.text.languages import Language

_SYLLABLE = re.compile(r"([a-z]+)([1-5])")
# After these, the letter i is a buzzed continuation of the consonant and not the vowel of ji.
_APICAL_INITIALS = {"z", "c", "s", "zh", "ch", "sh", "r"}


class Mandarin(Tool):
    def __init__(self, language: Language) -> None:
        if language.code != "zh":
            raise unsupported(type(self).__name__.lower(), language)
        super().__init__(language)


class Pinyin(Mandarin):
    packages = ("pypinyin",)

    def read(self, piece: str) -> Reading:
        from pypinyin import Style, lazy_pinyin  # loading its dictionaries is slow

        unreadable = []

        def report(characters: str) -> str:
            unreadable.append(characters)
            return ""

        syllables = lazy_pinyin(piece, Style.TONE3, errors=report, neutral_tone_with_five=True)
        return Reading(" ".join(syllables), "".join(unreadable))


class G2pM(Mandarin):
    packages = ("g2pM",)

    def __init__(self, language: Language) -> None:
        super().__init__(language)
        self._model = import_extra("g2pM", "g2pm").G2pM()

    def read(self, piece: str) -> Reading:
        return _by_character(piece, self._model(piece, char_split=True))


class G2pW(Mandarin):
    packages = ("g2pw",)
    parallel = False  # each copy would hold a BERT, and onnxruntime has threads of its own

    def __init__(self, language: Language) -> None:
        super().__init__(language)
        converter = import_extra("g2pw", "g2pw").G2PWConverter
        folder = Path.home() / ".cache" / "phonoprime" / "G2PWModel"
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._model = converter(str(folder), "pinyin", enable_non_tradional_chinese=True)
        except (OSError, BadZipFile) as error:
            raise PhonoprimeError(
                f"cannot download the g2pW model ({error}). Unpack G2PWModel-v2-onnx.zip "
                f"as {folder}, or choose the G2P tool pinyin."
            ) from None
        self._model.num_workers = 0  # its loader would start processes that rerun a user's script

    def read_all(self, pieces: Sequence[str]) -> list[Reading]:
        with redirect_stdout(sys.stderr):  # it prints its warnings
            return list(map(_by_character, pieces, self._model(list(pieces)), strict=True))


def _by_character(text: str, syllables: Sequence[str | None]) -> Reading:
    readings = []
    for character, said in zip(text, syllables, strict=True):
        syllable = (said or "").lower().replace("u:", "v").replace("ü", "v")
        known = _SYLLABLE.fullmatch(syllable) and syllable != "xx5"  # CC-CEDICT's "unknown"
        readings.append(Reading(syllable, "") if known else Reading("", character))
    return join_readings(readings)


def phoneme_parts(phoneme: str) -> tuple[str, ...]:
    """The features that a toned pinyin syllable shares with others; () for any other phoneme."""
    if not (match := _SYLLABLE.fullmatch(phoneme)):
        return ()
    from pypinyin.contrib.tone_convert import to_finals, to_initials

    syllable, tone = match.groups()
    initial, final = to_initials(syllable), to_finals(syllable)
    if not final:
        initial, final = "", syllable
    elif final == "i" and initial in _APICAL_INITIALS:
        final = "-i"
    return f"initial:{initial}", f"final:{final}", f"tone:{tone}", f"syllable:{syllable}"

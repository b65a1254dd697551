"""Japanese through pyopenjtalk-plus, in the notation of `kana_to_phonemes`."""

import io
import threading
from contextlib import redirect_stdout
from functools import cache
from itertools import accumulate, pairwise
from types import ModuleType

from phonoprime.extras import import_extra
from phonoprime.text.g2p.tool import Reading, Tool, foreign_characters, unsupported
from phonoprime.text.kana import as_moras, kana_to_phonemes
from phonoprime.text.languages import Language, get_language

MAX_CHARACTERS = 1000  # Open JTalk fails at about 5,000

_lock = threading.Lock()


class OpenJTalk(Tool):
    packages = ("pyopenjtalk-plus",)

    def __init__(self, language: Language) -> None:
        if language.code != "ja":
            raise unsupported(type(self).__name__.lower(), language)
        super().__init__(language)
        _pyopenjtalk()

    def read(self, piece: str) -> Reading:
        words = japanese_words(piece)
        phonemes = kana_to_phonemes("".join(kana for _, kana in words))
        unreadable = "".join(surface for surface, kana in words if not kana)
        return Reading(self.respell(phonemes or ""), unreadable)


class Moras(OpenJTalk):
    """The same readings in little over half the tokens, and one for each kana."""

    def respell(self, phonemes: str) -> str:
        return as_moras(phonemes)


def japanese_words(text: str) -> list[tuple[str, str]]:
    """Each word of normalised text with its pronunciation in katakana, or "" if it has none."""
    words = []
    # Splitting on a group gives Japanese and foreign runs by turns.
    for index, run in enumerate(foreign_characters(get_language("ja")).split(text)):
        if index % 2:
            words.append((run, ""))
            continue
        for start in range(0, len(run), MAX_CHARACTERS):
            words += _analyse(run[start : start + MAX_CHARACTERS])
    return words


def _analyse(text: str) -> list[tuple[str, str]]:
    with _lock:
        # Its guess for 何 would depend on whether onnxruntime happens to be installed.
        words = _pyopenjtalk().run_frontend(text, predict_nani=False)
    surfaces = [word["string"] for word in words]
    if sum(map(len, surfaces)) == len(text):  # undo its respelling of variant characters
        surfaces = [text[a:b] for a, b in pairwise(accumulate(map(len, surfaces), initial=0))]
    spoken = (word["pron"].replace("’", "") for word in words)  # ’ marks a devoiced vowel
    return [
        (surface, "" if kana_to_phonemes(kana) is None else kana)
        for surface, kana in zip(surfaces, spoken, strict=True)
    ]


@cache
def _pyopenjtalk() -> ModuleType:
    with redirect_stdout(io.StringIO()):  # it prints advice on import
        return import_extra("pyopenjtalk", "japanese")

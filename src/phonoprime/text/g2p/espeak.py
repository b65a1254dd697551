"""eSpeak NG: one IPA phoneme a phone, without stress.

Words are read one at a time, because in a sentence eSpeak fuses pairs such as "of the".
"""

import threading

import regex

from phonoprime.extras import import_extra
from phonoprime.text.g2p.tool import (
    MAX_WORD_CHARACTERS,
    Reading,
    Tool,
    foreign_characters,
    unsupported,
)
from phonoprime.text.languages import Language, get_language

# Listed here so that `auto` knows them even when the extra is missing.
VOICES = frozenset(
    """af am an ar as az ba be bg bn bpy bs ca cmn cs cv cy da de el en-gb en-us eo es es-419 et
    eu fa fi fr-be fr-ch fr-fr ga gd gn grc gu hak haw he hi hr ht hu hy hyw ia id io is it ja
    jbo ka kk kl kn ko kok ku ky la lb lfn lt ltg lv mi mk ml mr ms mt mto my nb nci ne nl nog
    om or pa pap pl pt pt-br qu quc qya ro ru sd shn si sjn sk sl smj sq sr sv sw ta te th ti tk
    tn tr tt ug uk ur uz vi yue""".split()  # noqa: SIM905
)
_FALLBACK_VOICES = {"en": "en-gb", "fr": "fr-fr", "zh": "cmn", "no": "nb"}
_LANGUAGE_SWITCH = regex.compile(r"\([a-z0-9-]+\)")
_PHONE_SEPARATOR = regex.compile(r"[_\s]+")
_NOT_A_PHONE = regex.compile(r"[ˈˌ-]")
_HAN = regex.compile(r"\p{Han}")
_ROMAN_NUMERAL = regex.compile(r"[ivxlcdm]+")


def find_voice(language: Language) -> str | None:
    code = language.code
    if language.script != get_language(code).script and code not in ("sr", "zh", "yue"):
        return None
    regional = f"{code}-{language.region.lower()}"
    if code == "es" and language.region != "ES":
        regional = "es-419"
    return next((v for v in (regional, code, _FALLBACK_VOICES.get(code)) if v in VOICES), None)


class Espeak(Tool):
    packages = ("espeakng-loader", "phonemizer")

    def __init__(self, language: Language) -> None:
        if not (voice := find_voice(language)):
            raise unsupported("espeak", language)
        super().__init__(language)
        loader = import_extra("espeakng_loader", "espeak")
        wrapper = import_extra("phonemizer.backend.espeak.wrapper", "espeak").EspeakWrapper
        wrapper.set_library(loader.get_library_path())
        wrapper.set_data_path(loader.get_data_path())
        self._engine = wrapper()
        self._engine.set_voice(voice)
        self._lock = threading.Lock()  # threads that share an engine corrupt each other's output
        # eSpeak would say the names of digits, emoji and the letters of other scripts.
        self._foreign = foreign_characters(language, also=["Latn"])

    def read(self, piece: str) -> Reading:
        if foreign := self._foreign.findall(piece):
            return Reading("", "".join(foreign))
        if unknown := [han for han in _HAN.findall(piece) if not self._knows_han(han)]:
            return Reading("", "".join(unknown))
        if self.language.spaced and len(piece) > MAX_WORD_CHARACTERS:
            return Reading("", piece)
        said = self._say(piece)
        if self.language.code == "en":
            said = _as_in_running_english(piece, said)
        said, switches = _LANGUAGE_SWITCH.subn("", said)
        phonemes = _PHONE_SEPARATOR.sub(" ", _NOT_A_PHONE.sub("", said)).strip()
        # In a Latin script a switch of language marks a loanword; elsewhere, a foreign word.
        if not phonemes or (switches and self.language.script != "Latn"):
            return Reading("", piece)
        return Reading(phonemes, "")

    def _knows_han(self, character: str) -> bool:
        # For one that it lacks, it recites the code point, which is far longer than a syllable.
        return len(_PHONE_SEPARATOR.split(self._say(character))) <= 6

    def _say(self, text: str) -> str:
        with self._lock:
            return self._engine.text_to_phonemes(text)


def _as_in_running_english(word: str, said: str) -> str:
    if word == "a":  # alone, it would be the letter's name
        return "ɐ"
    if _ROMAN_NUMERAL.fullmatch(word):  # "xiv" would be "roman fourteen"
        return regex.sub(r"^ɹ_ˌ\w+?_m_ə_n_ ", "", said)
    return said

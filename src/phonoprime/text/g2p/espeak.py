"""eSpeak NG: one IPA phoneme a phone, without stress.

Words are read one at a time, because in a sentence eSpeak fuses pairs such as "of the".
"""

import threading

import regex

from phonoprime.errors import PhonoprimeError
from phonoprime.text.g2p.tool import Reading, Tool, import_extra
from phonoprime.text.languages import Language

# Listed here so that `auto` knows them even when the extra is missing.
VOICES = frozenset(
    """af am an ar as az ba be bg bn bpy bs ca cmn cs cv cy da de el en-gb en-us eo es es-419 et
    eu fa fi fo fr-be fr-ch fr-fr ga gd gn grc gu hak haw he hi hr ht hu hy hyw ia id io is it ja
    jbo ka kaa kk kl kn ko kok ku ky la lb lfn lt ltg lv mi mk ml mr ms mt mto my nb nci ne nl nog
    om or pa pap pl pt pt-br qu quc qya ro ru sd shn si sjn sk sl smj sq sr sv sw ta te th ti tk
    tn tr tt ug uk ur uz vi yue""".split()  # noqa: SIM905
)
_FALLBACK_VOICES = {"en": "en-gb", "fr": "fr-fr", "zh": "cmn", "no": "nb"}
# The Japanese voice knows only kana.
_SCRIPTS = {"Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hira", "Kana"], "Kore": ["Hang"]}
_LANGUAGE_SWITCH = regex.compile(r"\([a-z0-9-]+\)")
_PHONE_SEPARATOR = regex.compile(r"[_\s]+")
_NOT_A_PHONE = regex.compile(r"[ˈˌ-]")
_ROMAN_NUMERAL = regex.compile(r"[ivxlcdm]+")


def find_voice(language: Language) -> str | None:
    code = language.code
    regional = f"{code}-{language.region.lower()}"
    if code == "es" and language.region != "ES":
        regional = "es-419"
    return next((v for v in (regional, code, _FALLBACK_VOICES.get(code)) if v in VOICES), None)


class Espeak(Tool):
    def __init__(self, language: Language) -> None:
        if not (voice := find_voice(language)):
            raise PhonoprimeError(
                f"espeak does not know {language.name}. Give a lexicon, or use the letters tool."
            )
        loader = import_extra("espeakng_loader", "espeak")
        wrapper = import_extra("phonemizer.backend.espeak.wrapper", "espeak").EspeakWrapper
        wrapper.set_library(loader.get_library_path())
        wrapper.set_data_path(loader.get_data_path())
        self._engine = wrapper()
        self._engine.set_voice(voice)
        self._lock = threading.Lock()  # threads that share an engine corrupt each other's output
        self._language = language
        # eSpeak would say the names of digits, emoji and the letters of other scripts.
        scripts = [*_SCRIPTS.get(language.script, [language.script]), "Latn", "Zinh"]
        own = "".join(rf"\p{{scx={script}}}" for script in scripts)
        self._foreign = regex.compile(rf"[^[[\p{{L}}\p{{M}}]&&[{own}]]'ʼʻ·\u200c\u200d]", regex.V1)

    def read(self, piece: str) -> Reading:
        if foreign := self._foreign.findall(piece):
            return Reading("", "".join(foreign))
        with self._lock:
            said = self._engine.text_to_phonemes(piece)
        if self._language.code == "en":
            said = _as_in_running_english(piece, said)
        said, switches = _LANGUAGE_SWITCH.subn("", said)
        phonemes = _PHONE_SEPARATOR.sub(" ", _NOT_A_PHONE.sub("", said)).strip()
        # In a Latin script a switch of language marks a loanword; elsewhere, a foreign word.
        if not phonemes or (switches and self._language.script != "Latn"):
            return Reading("", piece)
        return Reading(phonemes, "")


def _as_in_running_english(word: str, said: str) -> str:
    if word == "a":  # alone, it would be the letter's name
        return "ɐ"
    if _ROMAN_NUMERAL.fullmatch(word):  # "xiv" would be "roman fourteen"
        return regex.sub(r"^ɹ_ˌ\w+?_m_ə_n_ ", "", said)
    return said

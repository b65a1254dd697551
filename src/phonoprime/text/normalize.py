"""The one written form that training, G2P and scoring all see."""

import unicodedata

import regex

from phonoprime.text.languages import Language

DOTLESS_I_LANGUAGES = {"tr", "az", "crh", "gag", "tt"}
JOINER_LANGUAGES = {"fa", "ps", "ckb", "si"}  # where a zero-width (non-)joiner is spelling
_PERSIAN_FORMS = {"ك": "ک", "ي": "ی", "ى": "ی"}
# Characters that keyboards confuse with the language's own.
VARIANTS = {"ur": _PERSIAN_FORMS, "fa": _PERSIAN_FORMS} | {
    code: {"ʼ": "'"} for code in ("en", "fr", "uk", "be")
}
# NFKC takes the Thai and Lao vowel AM apart, which no one writes.
_VOWEL_AM = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}

_APOSTROPHE = regex.compile(r"[’‘`´׳]")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\u0640]")
_INVISIBLE_BUT_JOINERS = regex.compile(
    rf"(?<=[\p{{L}}\p{{M}}])[\u200c\u200d](?=\p{{L}})(*SKIP)(*FAIL)|{_INVISIBLE.pattern}"
)
# Signs that are read aloud (% & @ $ + and so on) stay, so that G2P can report them.
_PUNCTUATION = regex.compile(
    r"[[\p{P}\p{Sk}\p{Cc}~|<>]--[%‰٪&@'·]]"
    r"|(?<![\p{L}\p{M}])'|'(?!\p{L})"
    r"|(?<!l)·|·(?!l)",  # Catalan writes l·l inside words
    regex.V1,
)


def normalize(text: str, language: Language) -> str:
    """NFKC, lower case, no punctuation, and single spaces (none in unspaced languages).

    Combining marks and apostrophes inside words stay; hyphens separate words. Idempotent.
    """
    # Removing a character can let its neighbours compose, so one pass is not always enough.
    while (tidied := _tidy(text, language)) != text:
        text = tidied
    return text


def _tidy(text: str, language: Language) -> str:
    text = unicodedata.normalize("NFKC", _APOSTROPHE.sub("'", text))
    if language.code in DOTLESS_I_LANGUAGES and language.script == "Latn":
        text = text.replace("I", "ı")
    text = text.replace("İ", "i").lower()
    for variant, usual in (_VOWEL_AM | VARIANTS.get(language.code, {})).items():
        text = text.replace(variant, usual)
    invisible = _INVISIBLE_BUT_JOINERS if language.code in JOINER_LANGUAGES else _INVISIBLE
    words = _PUNCTUATION.sub(" ", invisible.sub("", text)).split()
    return " ".join(words) if language.spaced else "".join(words).replace("'", "")

"""Kana pronunciations as Open JTalk's phonemes: N for ン, cl for ッ, long vowels doubled."""

import re
import unicodedata

_ROWS = {
    "": "アイウエオ", "k": "カキクケコ", "g": "ガギグゲゴ", "s": "サシスセソ", "z": "ザジズゼゾ",
    "t": "タチツテト", "d": "ダヂヅデド", "n": "ナニヌネノ", "h": "ハヒフヘホ", "b": "バビブベボ",
    "p": "パピプペポ", "m": "マミムメモ", "r": "ラリルレロ",
}  # fmt: skip
_PALATALS = {
    "キ": "ky", "ギ": "gy", "シ": "sh", "ジ": "j", "チ": "ch", "ヂ": "j", "ニ": "ny", "ヒ": "hy",
    "ビ": "by", "ピ": "py", "ミ": "my", "リ": "ry", "テ": "ty", "デ": "dy", "フ": "fy", "ヴ": "by",
}  # fmt: skip
_BEFORE_SMALL_VOWEL = {"ツ": "ts", "フ": "f", "ヴ": "v", "ウ": "w", "ク": "kw", "グ": "gw"}
_IRREGULAR = {
    "シ": "sh i", "ジ": "j i", "チ": "ch i", "ヂ": "j i", "ツ": "ts u", "ヅ": "z u", "フ": "f u",
    "ヤ": "y a", "ユ": "y u", "ヨ": "y o", "ワ": "w a", "ヰ": "i", "ヱ": "e", "ヲ": "o",
    "ャ": "y a", "ュ": "y u", "ョ": "y o", "ヮ": "w a", "ヵ": "k a", "ヶ": "k e", "ヴ": "v u",
    "ァ": "a", "ィ": "i", "ゥ": "u", "ェ": "e", "ォ": "o", "ン": "N", "ッ": "cl",
    "ティ": "t i", "ディ": "d i", "トゥ": "t u", "ドゥ": "d u", "スィ": "s i", "ズィ": "z i",
    "イェ": "y e", "クヮ": "kw a", "グヮ": "gw a", "テェ": "t e e",
}  # fmt: skip


def _combine(consonants: dict[str, str], small_kana: str, vowels: str) -> dict[str, str]:
    return {
        kana + small: f"{consonant} {vowel}"
        for kana, consonant in consonants.items()
        for small, vowel in zip(small_kana, vowels, strict=True)
    }


_MORAS = (
    {
        kana: f"{consonant} {vowel}"
        for consonant, row in _ROWS.items()
        for kana, vowel in zip(row, "aiueo", strict=True)
    }
    | _combine(_PALATALS, "ャュョェ", "auoe")
    | _combine(_BEFORE_SMALL_VOWEL, "ァィェォ", "aieo")
    | _IRREGULAR
)
_MORA = re.compile("|".join([*sorted(_MORAS, key=len, reverse=True), r"\S"]))
_GAP_INSIDE_MORA = re.compile(r"(?<![aiueoNl]) (?=[aiueo]\b)")
_TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}


def kana_to_phonemes(kana: str) -> str | None:
    """Space-separated phonemes for kana spelled as spoken; None if anything else is among them."""
    phonemes: list[str] = []
    for mora in _MORA.findall(unicodedata.normalize("NFKC", kana).translate(_TO_KATAKANA)):
        if mora == "ー":
            phonemes += phonemes[-1:]
        elif mora in _MORAS:
            phonemes += _MORAS[mora].split()
        else:
            return None
    return " ".join(phonemes)


def as_moras(phonemes: str) -> str:
    """Join each consonant to its vowel: `ky o o w a` becomes `kyo o wa`."""
    return _GAP_INSIDE_MORA.sub("", phonemes)

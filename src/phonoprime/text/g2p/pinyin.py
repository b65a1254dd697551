"""Toned pinyin, one phoneme a syllable: zhong1, lv4, and le5 for the neutral tone."""

import re

from phonoprime.text.g2p.tool import Reading, Tool

_SYLLABLE = re.compile(r"([a-z]+)([1-5])")
# After these, the letter i is a buzzed continuation of the consonant and not the vowel of ji.
_APICAL_INITIALS = {"z", "c", "s", "zh", "ch", "sh", "r"}


class Pinyin(Tool):
    def read(self, piece: str) -> Reading:
        from pypinyin import Style, lazy_pinyin  # loading its dictionaries is slow

        unreadable: list[str] = []
        syllables = lazy_pinyin(
            piece, Style.TONE3, errors=unreadable.append, neutral_tone_with_five=True
        )
        return Reading(" ".join(syllables), "".join(unreadable))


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

"""Grapheme-to-phoneme conversion, and the choice of a tool for each language."""

from collections.abc import Callable
from pathlib import Path

from phonoprime.errors import PhonoprimeError
from phonoprime.progress import note
from phonoprime.text.g2p.converter import G2P
from phonoprime.text.g2p.epitran import Epitran, find_map
from phonoprime.text.g2p.espeak import Espeak, find_voice
from phonoprime.text.g2p.letters import Letters, LexiconOnly
from phonoprime.text.g2p.lexicon import Lexicon
from phonoprime.text.g2p.openjtalk import Moras, OpenJTalk
from phonoprime.text.g2p.phonetisaurus import Phonetisaurus
from phonoprime.text.g2p.pinyin import G2pM, G2pW, Pinyin, phoneme_parts
from phonoprime.text.g2p.tool import WORD_BOUNDARY, Reading, Tool
from phonoprime.text.languages import Language

__all__ = [
    "G2P",
    "TOOL_NAMES",
    "WORD_BOUNDARY",
    "Reading",
    "load_g2p",
    "note_fallback",
    "phoneme_parts",
]

_TOOLS: dict[str, Callable[[Language], Tool]] = {
    "pinyin": Pinyin,
    "g2pm": G2pM,
    "g2pw": G2pW,
    "moras": Moras,
    "openjtalk": OpenJTalk,
    "espeak": Espeak,
    "epitran": Epitran,
    "letters": Letters,
    "lexicon": LexiconOnly,
}
TOOL_NAMES = ("auto", *_TOOLS, "phonetisaurus")
_PACKAGE_NAMES = {"pypinyin": "pinyin", "pyopenjtalk": "openjtalk", "pyopenjtalk-plus": "openjtalk"}
# espeak has voices for all four, but no usable rules for Thai or Burmese.
_PREFERRED = {"zh": "pinyin", "ja": "moras", "th": "epitran", "my": "epitran"}


def load_g2p(language: Language, tool: str = "auto", lexicon: Path | None = None) -> G2P:
    """Load a tool. `lexicon` is a lexicon or letter table that overrides it, or an .fst model.

    What `auto` picks depends on the language alone, never on what is installed.
    """
    name = _PACKAGE_NAMES.get(tool.lower(), tool.lower())
    if name not in TOOL_NAMES:
        raise PhonoprimeError(f"unknown G2P tool {tool!r}. Choose from {', '.join(TOOL_NAMES)}.")
    if lexicon is None:
        return _load_alone(language, name)
    if lexicon.suffix.lower() == ".fst" and name in ("auto", "phonetisaurus"):
        return G2P(f"phonetisaurus ({lexicon.name})", Phonetisaurus(language, lexicon))
    own = Lexicon(lexicon, language)
    if name == "auto":
        name = _default_tool(language) or "lexicon"
    source = f"{'letter table' if own.is_letter_table else 'lexicon'} {lexicon.name}"
    if name == "phonetisaurus":
        return G2P(f"{name} trained on {source}", Phonetisaurus(language, own.entries), own)
    return G2P(
        source if name == "lexicon" else f"{name} with {source}", _TOOLS[name](language), own
    )


def note_fallback(g2p: G2P, language: Language, tool: str) -> None:
    """For where the user can still choose: a trained model's tool is settled."""
    if g2p.name == "letters" and tool.lower() == "auto":
        note(
            f"No G2P tool knows {language.name}, so its own letters serve as phonemes. "
            "For true phonemes, give a letter table or a lexicon with --lexicon."
        )


def _load_alone(language: Language, name: str) -> G2P:
    if name in ("lexicon", "phonetisaurus"):
        raise PhonoprimeError(f"the G2P tool {name} needs a file to work from. Give --lexicon.")
    if name == "auto":
        name = _default_tool(language) or "letters"
    return G2P(name, _TOOLS[name](language))


def _default_tool(language: Language) -> str | None:
    if language.code in _PREFERRED:
        return _PREFERRED[language.code]
    if find_voice(language):
        return "espeak"
    return "epitran" if find_map(language) else None

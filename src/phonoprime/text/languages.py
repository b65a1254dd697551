"""Language codes, and what scoring and G2P need to know about each language."""

import difflib
from dataclasses import dataclass
from functools import cache

import langcodes
from langcodes.registry_parser import parse_registry

from phonoprime.errors import PhonoprimeError

UNSPACED_SCRIPTS = {"Hans", "Hant", "Hani", "Jpan", "Thai", "Laoo", "Khmr", "Mymr"}
RIGHT_TO_LEFT_SCRIPTS = {"Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg", "Mand"}
# Common Voice files Cantonese under zh-HK.
SYNONYMS = {"cmn": "zh", "zh-hk": "yue"}


@dataclass(frozen=True, slots=True)
class Language:
    code: str  # the bare language: "en" for en_GB
    name: str
    script: str  # ISO 15924, such as "Latn"
    region: str
    tag: str  # the shortest code that gives this language again: "en", "en-GB", "sr-Latn"

    @property
    def spaced(self) -> bool:
        return self.script not in UNSPACED_SCRIPTS

    @property
    def metric(self) -> str:
        return "wer" if self.spaced else "cer"

    @property
    def right_to_left(self) -> bool:
        return self.script in RIGHT_TO_LEFT_SCRIPTS


@cache
def get_language(code: str) -> Language:
    """Look up an ISO 639 code, with or without script and region; qaa to qtz are for your own."""
    spelled = code.strip().lower().replace("_", "-")
    try:
        given = langcodes.Language.get(SYNONYMS.get(spelled, spelled)).prefer_macrolanguage()
    except ValueError:
        raise _unknown(code) from None
    base = given.language or ""
    private = len(base) == 3 and "qaa" <= base <= "qtz"
    if not private and (base not in _names() or not given.is_valid()):
        raise _unknown(code)
    full, usual = given.maximize(), langcodes.Language.make(base).maximize()
    script, region = full.script or "Latn", full.territory or ""
    tag = base if (script, region) == (usual.script, usual.territory) else given.to_tag()
    return Language(base, _names().get(base, [base])[0], script, region, tag)


@cache
def _names() -> dict[str, list[str]]:
    return {
        entry["Subtag"]: [name.split(" (")[0] for name in entry["Description"]]
        for entry in parse_registry()
        if entry.get("Type") == "language" and entry.get("Scope") not in ("special", "private-use")
    }


def _unknown(code: str) -> PhonoprimeError:
    # Two-letter codes come last, so that they win a shared name.
    codes = sorted(_names(), key=len, reverse=True)
    by_name = {name.lower(): known for known in codes for name in _names()[known]}
    by_name |= {"mandarin": "zh", "cn": "zh", "jp": "ja", "kz": "kk", "ua": "uk", "gr": "el"}
    nearest = difflib.get_close_matches(code.lower(), by_name, n=1, cutoff=0.8)
    guess = by_name[nearest[0]] if nearest else code.lower().replace("_", "-").split("-")[0]
    hint = f"Did you mean {guess} ({_names()[guess][0]})? " if guess in _names() else ""
    return PhonoprimeError(
        f"unknown language {code!r}. {hint}Give an ISO 639 code, such as zh, en, tt or yue; "
        "for a language that has none, use qaa."
    )

"""Epitran's rule-based IPA, word by word."""

import re
import unicodedata

import langcodes

from phonoprime.extras import import_extra
from phonoprime.text.g2p.tool import Reading, Tool, foreign_characters, unsupported
from phonoprime.text.languages import Language

# Listed here so that `auto` knows them even when the extra is missing.
MAPS = frozenset(
    """aar-Latn afr-Latn aii-Syrc amh-Ethi ara-Arab ava-Cyrl aze-Cyrl aze-Latn ben-Beng bho-Deva
    bxk-Latn cat-Latn ceb-Latn ces-Latn ckb-Arab csb-Latn cym-Latn deu-Latn epo-Latn est-Latn
    fas-Arab fin-Latn fra-Latn fry-Latn ful-Latn gle-Latn glg-Latn hau-Latn hin-Deva hmn-Latn
    hrv-Latn hun-Latn ile-Latn ilo-Latn ind-Latn ita-Latn jam-Latn jav-Latn kab-Latn kan-Knda
    kat-Geor kaz-Cyrl kaz-Latn kbd-Cyrl kin-Latn kir-Arab kir-Cyrl kir-Latn kmr-Latn
    kor-Hang lao-Laoo lav-Latn lez-Cyrl lij-Latn lit-Latn lsm-Latn lug-Latn mal-Mlym mar-Deva
    mlt-Latn mri-Latn msa-Latn mya-Mymr nhi-Latn nld-Latn nno-Latn npi-Deva nya-Latn oci-Latn
    ori-Orya orm-Latn pan-Guru pbu-Arab pol-Latn por-Latn quy-Latn ron-Latn run-Latn rus-Cyrl
    sag-Latn sin-Sinh slv-Latn sna-Latn som-Latn spa-Latn sqi-Latn sro-Latn srp-Cyrl srp-Latn
    swa-Latn swe-Latn tam-Taml tel-Telu tgk-Cyrl tgl-Latn tha-Thai tir-Ethi tok-Latn tpi-Latn
    tsn-Latn tuk-Cyrl tuk-Latn tur-Latn uig-Arab ukr-Cyrl urd-Arab uzb-Cyrl uzb-Latn vie-Latn
    xho-Latn xty-Latn yor-Latn zha-Latn zul-Latn""".split()  # noqa: SIM905
)
_MAP_CODES = {"fil": "tgl", "ku": "kmr", "ne": "npi", "ps": "pbu"}

# Its Urdu map is spelled with Arabic letters, and lacks hamza seats and the vowel marks.
_URDU_LETTERS = str.maketrans(
    {"ک": "ك", "ی": "ي", "ہ": "ه", "ھ": "ه", "ۂ": "ه", "ۃ": "ت", "ة": "ت", "آ": "ا", "أ": "ا"}
    | {"ئ": "ء", "ؤ": "و", "ۓ": "ے", "\u0670": "ا", "\u064b": "ن"}
    | {"\u0651": "", "\u0652": "", "\u0654": ""}
)
_TIDY_IPA = str.maketrans(
    {"\u064e": "ə", "\u0650": "ɪ", "\u064f": "ʊ"} | dict.fromkeys("◌'·ˈˌ\u200c\u200d", "")
)
_ACCENT = re.compile("[\u0300-\u036f]")
_SPACE_BEFORE_DIACRITIC = re.compile(" (?=[\u0300-\u036fː])")


def find_map(language: Language) -> str | None:
    code = _MAP_CODES.get(language.code) or langcodes.Language.make(language.code).to_alpha3()
    name = f"{code}-{language.script.replace('Kore', 'Hang')}"
    return name if name in MAPS else None


class Epitran(Tool):
    packages = ("epitran",)

    def __init__(self, language: Language) -> None:
        if not (name := find_map(language)):
            raise unsupported("epitran", language)
        super().__init__(language)
        self._engine = import_extra("epitran", "epitran").Epitran(name)
        self._foreign = foreign_characters(language)
        mapped = "".join(ipa for choices in self._engine.epi.g2p.values() for ipa in choices)
        self._ipa = set(unicodedata.normalize("NFD", mapped))

    def read(self, piece: str) -> Reading:
        if foreign := self._foreign.findall(piece):
            return Reading("", "".join(foreign))
        spelled = piece.translate(_URDU_LETTERS) if self.language.code == "ur" else piece
        ipa = unicodedata.normalize("NFD", self._engine.transliterate(spelled).translate(_TIDY_IPA))
        # Epitran copies the letters that its map lacks into its output. Accents are tones.
        letters = _ACCENT.sub("", unicodedata.normalize("NFD", spelled))
        copied = [letter for letter in letters if letter in ipa and letter not in self._ipa]
        if copied or not ipa:
            return Reading("", "".join(copied) or piece)
        phonemes = " ".join(self._engine.ft.segs_safe(ipa))
        return Reading(_SPACE_BEFORE_DIACRITIC.sub("", phonemes), "")

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonoprime.text.languages import get_language
from phonoprime.text.normalize import normalize

AWKWARD = st.sampled_from("aIİl·'’`´ʼ-. \u200c\u200d\u0301\u0307ΣｱﾞＡ中कि्ےيํา")
TEXT = st.text(AWKWARD | st.characters(exclude_categories=["Cs"]), max_size=20)
LANGUAGES = st.sampled_from(["en", "zh", "tr", "fa", "th"]).map(get_language)


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("en", "“It’s the dogs’ well-known  'bone'!”", "it's the dogs well known bone"),
        ("en", "soft\u00adware, 50% | R&D", "software 50% r&d"),
        ("zh", "你好， ＡＢＣ。\u3000世界～", "你好abc世界"),
        ("ja", "ｺｰﾋｰ・カップ、「人々」", "コーヒーカップ人々"),
        ("tr", "IŞIK İzmir", "ışık izmir"),
        ("de", "İzmir Straße", "izmir straße"),
        ("hi", "किताब पढ़िए।", "किताब पढ़िए"),
        ("ur", "كِتاب اچھّی ہے۔", "کِتاب اچھّی ہے"),
        ("fa", "می\u200cروم\u200c خانه", "می\u200cروم خانه"),
        ("th", "น้ำ ดี", "น้ำดี"),
        ("ca", "Col·legi · sí", "col·legi sí"),
    ],
)
def test_examples(code, text, expected):
    assert normalize(text, get_language(code)) == expected


def test_a_wrong_vowel_sign_stays_different():
    hindi = get_language("hi")
    assert normalize("दिन", hindi) != normalize("दीन", hindi)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXT, LANGUAGES)
def test_it_is_idempotent_and_blind_to_composition(text, language):
    once = normalize(text, language)
    assert normalize(once, language) == once
    assert once == (" " if language.spaced else "").join(once.split())
    composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    assert normalize(composed, language) == normalize(decomposed, language)

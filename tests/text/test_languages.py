import pytest

from phonoprime.errors import PhonoprimeError
from phonoprime.text.languages import get_language


@pytest.mark.parametrize(
    ("spelled", "code"),
    [
        ("zh-CN", "zh"),
        ("cmn", "zh"),
        ("EN", "en"),
        ("en_US", "en"),
        ("tat", "tt"),
        ("zh-HK", "yue"),
    ],
)
def test_spellings_of_a_code_give_one_language(spelled, code):
    assert get_language(spelled) == get_language(code)


@pytest.mark.parametrize("code", ["en-GB", "sr-Latn", "zh_TW", "qaa-Arab", "rm-sursilv"])
def test_the_tag_gives_the_language_again(code):
    assert get_language(get_language(code).tag) == get_language(code)


def test_the_script_decides_metric_and_direction():
    metrics = {code: get_language(code).metric for code in ("zh", "ja", "th", "ko", "tt", "qaa")}
    assert [code for code, metric in metrics.items() if metric == "cer"] == ["zh", "ja", "th"]
    assert get_language("ur").right_to_left
    assert not get_language("tt").right_to_left


@pytest.mark.parametrize(
    ("code", "remedy"),
    [("xx", "ISO 639"), ("", "ISO 639"), ("und", "qaa"), ("chinese", "mean zh"), ("jp", "mean ja")],
)
def test_an_unknown_language_gets_a_remedy(code, remedy):
    with pytest.raises(PhonoprimeError, match=remedy):
        get_language(code)

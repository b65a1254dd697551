import subprocess
import sys
from importlib.util import find_spec
from itertools import product

import pytest
import regex
import typer
from commands import phonoprime_command
from typer.testing import CliRunner

from phonoprime.cli.g2p import g2p
from phonoprime.errors import PhonoprimeError
from phonoprime.text.g2p import G2P, Reading, load_g2p, phoneme_parts
from phonoprime.text.g2p.letters import Letters
from phonoprime.text.g2p.openjtalk import japanese_words
from phonoprime.text.kana import as_moras, kana_to_phonemes
from phonoprime.text.languages import get_language
from phonoprime.text.normalize import normalize


def needs(module):
    return pytest.mark.skipif(not find_spec(module), reason=f"{module} is not installed")


def read(code, text, tool="auto", lexicon=None):
    language = get_language(code)
    return load_g2p(language, tool, lexicon).convert([normalize(text, language)])[0]


def run_script(tmp_path, code):
    script = tmp_path / "script.py"
    imports = "from phonoprime.text.g2p import *\nfrom phonoprime.text.languages import *\n"
    script.write_text(imports + code)
    return subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("tool", ["auto", pytest.param("g2pm", marks=needs("g2pM"))])
def test_pinyin_is_toned_and_reports_what_it_cannot_read(tool):
    assert read("zh", "绿色的银行，A3😀", tool) == Reading("lv4 se4 de5 yin2 hang2", "a3😀")
    assert read("zh", "", tool) == Reading("", "")


def test_only_pinyin_has_parts():
    assert phoneme_parts("zhong1") == ("initial:zh", "final:ong", "tone:1", "syllable:zhong")
    assert phoneme_parts("yu2")[1] == phoneme_parts("ju4")[1] != phoneme_parts("zhu4")[1]
    assert phoneme_parts("aɪ") == phoneme_parts("|") == ()


@needs("phonemizer")
@pytest.mark.parametrize(
    ("code", "text", "reading"),
    [
        ("en", "A man of the XIV", Reading("ɐ | m æ n | ʌ v | ð ə | f ɔːɹ t iː n", "")),
        ("en", "cat 42 😀 мир 中", Reading("k æ t", "42😀мир中")),
        ("en-GB", "car", Reading("k ɑː", "")),
        ("tt", "китап hello", Reading("k i t ɑ p", "hello")),
        ("ur", "كتاب", Reading("k ɪ t aː b", "")),
        ("yue", "你好", Reading("n ei5 h ou2", "")),
        ("yue", "你好𠮷", Reading("", "𠮷")),
    ],
)
def test_espeak(code, text, reading):
    assert read(code, text) == reading


@needs("epitran")
def test_epitran_leaves_no_letter_among_phonemes():
    alphabet = "اآبپتٹثجچحخدڈذرڑزژسشصضطظعغفقکگلمنںوؤہۂۃھءیئےۓَُِّ"
    words = [f"ب{letter}ا" for letter in alphabet] + ["بڪا", "box"]
    readings = load_g2p(get_language("ur"), "epitran").convert(words)
    assert [reading.unreadable for reading in readings] == [""] * len(alphabet) + ["ڪ", "box"]
    phonemes = " ".join(reading.phonemes for reading in readings)
    assert not regex.search(r"[\p{Block=Arabic}◌]| \p{M}", phonemes)


def test_kana():
    assert kana_to_phonemes("きょーワ ファッションヲ") == "ky o o w a f a cl sh o N o"
    assert kana_to_phonemes("今日") is None


def test_a_mora_is_one_kana_with_any_small_vowel():
    kana = ["キョ", "ー", "ン", "ア", "ッ", "イ", "ファ", "ツ", "リ", "ン", "ヤ"]
    alone = [kana_to_phonemes(mora).replace(" ", "") or "o" for mora in kana]
    assert as_moras(kana_to_phonemes("".join(kana))).split() == alone
    assert as_moras(" ".join(alone)).split() == alone


@needs("pyopenjtalk")
def test_japanese():
    assert read("ja", "今日は３雨です。", "openjtalk") == Reading("ky o o w a a m e d e s u", "3")
    assert read("ja", "今日は３雨です。") == Reading("kyo o wa a me de su", "3")
    assert japanese_words("回帰はok") == [("回帰", "カイキ"), ("は", "ワ"), ("ok", "")]
    assert "".join(surface for surface, _ in japanese_words("雨です" * 2000)) == "雨です" * 2000


def test_a_language_without_a_tool_uses_its_letters_and_says_so():
    assert read("qaa", "Ŋa'a 7 bé") == Reading("ŋ a ' a | b é", "7")
    assert "own letters" in phonoprime_command("g2p", "--language=qaa", stdin=b"na").err


@pytest.mark.parametrize(
    "content",
    [
        "cat\tk a t\ncat\tk e t\ndog\td o g\n",
        "\ufeff;;; note\r\nCAT  k a t\r\nCAT(2)  k e t\r\n\r\n<unk> spn\r\nDOG  d o g",
        "My words;\nWord;Phonemes\ncat;k a t\n;\ndog;d o g\n",
        'cat,"k a t"\ndog, d o g\n',
        "cat\t0.99\t0.2\tk a t\n-dog\tx\ndog\t1.0\t0.1\td o g\n",
    ],
)
def test_a_lexicon_reads_the_same_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "words.txt").write_bytes(content.encode())
    assert read("qaa", "Cat dog catdog", lexicon=path) == Reading("k a t | d o g", "catdog")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat k a t\ndog\n", "txt:2: expected a word"),
        ("My words\ncat\tk a t\ndog\td o g", "txt:1: .*title"),
        ("cat\tk | t", "txt:1: .*not a phoneme"),
        ("hello\thəloʊ", "Put spaces"),
        ("\n", "no entries"),
    ],
)
def test_a_bad_lexicon_gets_a_clear_error(tmp_path, content, message):
    (path := tmp_path / "words.txt").write_text(content)
    with pytest.raises(PhonoprimeError, match=message):
        read("qaa", "cat", lexicon=path)


def test_a_letter_table_takes_the_longest_match(tmp_path):
    (path := tmp_path / "table.tsv").write_text("a\tɑ\nn\tn\ng\tɡ\nng\tŋ\nh\t\n'\tʔ\n")
    assert read("qaa", "ngah ga'an zan", lexicon=path) == Reading("ŋ ɑ | ɡ ɑ ʔ ɑ n | ɑ n", "z")
    assert read("qaa", "zang", "letters", path) == Reading("z ɑ ŋ", "")


@needs("phonemizer")
def test_a_lexicon_overrides_a_tool(tmp_path):
    (path := tmp_path / "words.tsv").write_text("gif\tdʒ ɪ f\n单于\tshan4 yu2\n")
    assert read("en", "gif gift", lexicon=path).phonemes == "dʒ ɪ f | ɡ ɪ f t"
    assert read("zh", "大单于来", lexicon=path).phonemes == "da4 shan4 yu2 lai2"


@needs("phonetisaurus")
def test_phonetisaurus_learns_from_a_lexicon(tmp_path):
    syllables = [c + v for c, v in product("ptkmn", "aiu")]
    words = [a + b for a, b in product(syllables, syllables) if a + b != "mika"]
    path = tmp_path / "words.tsv"
    path.write_text("".join(f"{word}\t{' '.join(word.upper())}\n" for word in words))
    assert read("qaa", "zz mika paxa", "phonetisaurus", path) == Reading("M I K A", "zzx")
    (model := tmp_path / "cut.fst").write_text("not a model")
    with pytest.raises(PhonoprimeError, match="whole Phonetisaurus"):
        read("qaa", "mika", lexicon=model)


@pytest.mark.parametrize(
    ("code", "tool", "message"),
    [("en", "espek", "Choose from"), ("tt", "epitran", "not know"), ("en", "pinyin", "not know")],
)
def test_a_wrong_tool_is_refused(code, tool, message):
    with pytest.raises(PhonoprimeError, match=message):
        read(code, "a", tool)


def test_a_missing_extra_is_named_and_never_replaced(tmp_path):
    code = "import sys\nsys.modules['espeakng_loader'] = None\nload_g2p(get_language('tt'))"
    assert 'pip install "phonoprime[espeak]"' in run_script(tmp_path, code).stderr


class Counting(Letters):
    packages, count = (), 0

    def read(self, piece):
        self.count += 1
        return super().read(piece)


def test_the_cache_spares_the_tool_and_keeps_languages_apart(tmp_path):
    def convert(code, sentences):
        tool = Counting(get_language(code))
        return G2P("counting", tool).convert(sentences, tmp_path), tool.count

    assert convert("qaa", ["ab c1", "ab"]) == ([Reading("a b | c", "1"), Reading("a b", "")], 2)
    assert convert("qaa", ["c1 d"]) == ([Reading("c | d", "1")], 1)
    assert convert("qab", ["ab"])[1] == 1


@needs("phonemizer")
def test_all_cores_read_as_one_does_from_an_unguarded_script(tmp_path):
    code = """
from itertools import product
words = ["".join(letters) for letters in product("bdmsaeiou", repeat=4)]
g2p = load_g2p(get_language("en"))
print(g2p.convert(words)[::50] == g2p.convert(words[::50]))"""
    done = run_script(tmp_path, code)
    assert (done.stdout, done.stderr) == ("True\n", "")


def test_the_command_prints_one_line_for_each_line(tmp_path):
    app = typer.Typer()
    app.command()(g2p)
    content = "\ufeff你好。再见\r\n\r\nok\u2028\n好".encode()
    (path := tmp_path / "in.txt").write_bytes(content)
    for arguments, piped in ([str(path)], None), ([], content):
        result = CliRunner().invoke(app, ["--language", "zh", *arguments], input=piped)
        assert result.stdout == "ni3 hao3 zai4 jian4\n\n\nhao3\n"
        assert ":3: pinyin cannot read 'ok'" in result.stderr

import gzip

import pytest

from phonoprime.errors import PhonoprimeError
from phonoprime.text.files import MAX_FILE_BYTES, MAX_LINE_CHARACTERS
from phonoprime.text.languages import get_language
from phonoprime.text.sources import read_sentences


def read(path, content=None, code="en"):
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_sentences([path], get_language(code)))


def texts(*arguments):
    return [sentence.text for sentence in read(*arguments)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b"One. Two.\n\nThree"),
        ("a.TXT", b"\xef\xbb\xbfOne. Two.\r\n \r\nThree\r\n"),
        ("a.txt", b"One. Two.\r\rThree"),
        ("a.txt.GZ", gzip.compress(b"One. Two.\n\nThree", mtime=0)),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, content):
    path = tmp_path / name
    found = [(sentence.text, sentence.origin) for sentence in read(path, content)]
    assert found == [("One.", f"{path}:1"), ("Two.", f"{path}:1"), ("Three", f"{path}:3")]
    assert texts(tmp_path) == ["One.", "Two.", "Three"]


BAD_FILES = {
    "gbk.txt": (b"ok\n" + "你好".encode("gbk"), "gbk.txt:2: not UTF-8.*iconv"),
    "utf16.txt": ("ok".encode("utf-16-le"), "iconv"),
    "long.txt": ("a" * (MAX_LINE_CHARACTERS + 1), "long.txt:1: the line is longer"),
    "cut.gz": (gzip.compress(b"One.\n" * 99)[:-9], "not a whole gzip"),
    "bomb.gz": (gzip.compress((b" " * 99_999 + b"\n") * 100), "unpacks to more"),
    "table.tsv": ("path\tsentence\n", "not plain text"),
    "book.docx": ("PK", "not plain text"),
    "page.xml": ("<html/>", "Makhzan"),
    "entity.xml": ('<!DOCTYPE document [<!ENTITY a "b">]><document/>', "no entities"),
    "open.xml": ("<document>\n<body></document>", "open.xml:2: broken XML"),
    "missing.txt": (None, "cannot read"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_a_clear_error(tmp_path, name):
    content, message = BAD_FILES[name]
    with pytest.raises(PhonoprimeError, match=message):
        read(tmp_path / name, content)


def test_an_empty_folder_and_a_huge_file_are_refused(tmp_path):
    with pytest.raises(PhonoprimeError, match="holds no"):
        read(tmp_path)
    with (tmp_path / "sparse.txt").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(PhonoprimeError, match="Split it"):
        read(tmp_path)


def test_thucnews(tmp_path):
    read(tmp_path / "THUCNews/体育/1.txt", "球队获胜\n\u3000\u3000他们赢了。大家很高兴。\n")
    read(tmp_path / "README.txt", "About this corpus")
    (tmp_path / "__MACOSX").mkdir()
    for junk in ("__MACOSX/1.txt", "THUCNews/体育/._1.txt"):
        (tmp_path / junk).write_bytes(b"\0\5\26\7")
    assert texts(tmp_path, None, "zh") == ["球队获胜", "他们赢了。", "大家很高兴。"]


def test_front_matter_is_dropped_but_text_between_rules_is_not(tmp_path):
    content = (
        "---\nTitle: Әкият\ntags:\n  - a\n---\nБер. Ике.\n---\nid: 2\n---\nӨч\n---\nAli: Дүрт\n---"
    )
    assert texts(tmp_path / "tales.txt", content, "tt") == ["Бер.", "Ике.", "Өч", "Ali: Дүрт"]


@pytest.mark.parametrize(("width", "columns"), [(25, (9, 22, 24)), (23, (22, 16, 18))])
def test_bccwj_brings_its_own_pronunciations(tmp_path, width, columns):
    words = [("B", "今日", "キョー"), ("I", "は", "ワ"), ("I", "。", "")]
    words += [("B", "\u3000", ""), ("B", "鬮", ""), ("I", "だ", "ダ")]
    cells = [dict(zip(columns, word, strict=True)) for word in words]
    content = "\r\n".join("\t".join(row.get(i, "") for i in range(width)) for row in cells)
    found = read(tmp_path / "OW.txt", content, "ja")
    assert [(s.text, s.phonemes) for s in found] == [("今日は。", "ky o o w a"), ("鬮だ", None)]
    with pytest.raises(PhonoprimeError, match="txt:7: a BCCWJ row"):
        read(tmp_path / "OW.txt", content + "\ncut\tshort", "ja")


def test_makhzan_gives_the_body_without_other_languages(tmp_path):
    content = """<?xml version="1.0"?>
    <document><meta><title>عنوان</title></meta><body><section>
    <heading>باب</heading><p>وہ گھر
      آیا۔ پھر <annotation lang="en">hello</annotation> کہا</p>
    <verse>ایک
    دو</verse><list><li>تین</li><li>چار</li></list></section></body></document>"""
    found = read(tmp_path / "1.xml", content, "ur")
    assert [s.text for s in found] == [
        "باب",
        "وہ گھر آیا۔",
        "پھر",
        "کہا",
        "ایک",
        "دو",
        "تین",
        "چار",
    ]
    assert found[0].origin.endswith("1.xml:3")


def test_a_large_text_is_sampled_evenly(tmp_path):
    (path := tmp_path / "a.txt").write_text("\n".join(f"line {n}" for n in range(10)))
    sample = read_sentences([path], get_language("en"), most=4)
    assert [sentence.text for sentence in sample] == ["line 0", "line 3", "line 5", "line 8"]

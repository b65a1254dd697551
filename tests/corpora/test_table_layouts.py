import csv
import gzip
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from layouts import write_clip, write_common_voice, write_lines

from phonoprime.corpora.audio import load_utterance
from phonoprime.corpora.reading import read_corpus
from phonoprime.errors import PhonoprimeError

EXPECTED = [("a.wav", "one, two"), ("b.wav", "three")]


@pytest.fixture
def folder(tmp_path):
    for name in "ab":
        write_clip(tmp_path / "wavs" / f"{name}.wav")
    return tmp_path


def pairs(path):
    corpus = read_corpus(path)
    assert not corpus.problems
    assert all(utterance.audio.is_file() for utterance in corpus.utterances)
    return [(utterance.audio.name, utterance.text) for utterance in corpus.utterances]


@pytest.mark.parametrize(
    "content",
    [
        'path,text\nwavs/a.wav,"one, two"\nwavs/b.wav,three\n',
        '\ufeffPath,TEXT\r\nwavs/a.wav,"one, two"\r\n\r\n,\r\nwavs/b.wav,three',
        "My recordings;\n\nFile Name;Transcription\nwavs\\a.wav;one, two\nwavs\\b.wav;three\n",
        "sentence\taudio\none, two\tC:\\Users\\me\\wavs\\A.WAV\nthree\tD:\\wavs\\b.wav\n",
        "file, transcript\na, one, two\nb, three\n",
        'path,text\na.wav,"one,\ntwo"\nb.wav,three\n',
        "a|1, 2|one, two\nb|three|\n",
    ],
    ids=["clean", "bom", "title", "windows", "unquoted", "two lines", "ljspeech"],
)
def test_a_table_is_read_however_it_was_saved(folder, content):
    (folder / "metadata.csv").write_bytes(content.encode())
    assert pairs(folder) == pairs(folder / "metadata.csv") == EXPECTED


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.text("a é,;\"'|", max_size=8), min_size=1, max_size=4), st.sampled_from(",;"))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, texts, separator):
    table = tmp_path_factory.mktemp("csv") / "list.csv"
    with table.open("w", newline="", encoding="utf-8") as file:
        rows = [("text", "path"), *((text, "a.wav") for text in texts)]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert [u.text for u in read_corpus(table).utterances] == [text.strip() for text in texts]


@pytest.mark.parametrize("separator", ["\t", ","])
def test_unmatched_quotes_merge_no_rows(folder, separator):
    rows = [("path", "sentence"), ("a.wav", '"one'), ("b.wav", 'two"'), ("a.wav", '"three')]
    table = write_lines(folder / "list.tsv", map(separator.join, rows))
    assert [text.strip('"') for _, text in pairs(table)] == ["one", "two", "three"]


def test_another_encoding_is_told_how_to_convert(folder):
    write_lines(folder / "list.csv", ["path,text", "a.wav,привет"], "cp1251")
    with pytest.raises(PhonoprimeError, match=r"list\.csv:2: .*iconv"):
        read_corpus(folder)


def test_a_table_without_a_header_is_told_what_to_add(folder):
    write_lines(folder / "list.csv", ["a.wav,one"])
    with pytest.raises(PhonoprimeError, match="no header"):
        read_corpus(folder)


def test_a_missing_clip_is_not_replaced_by_its_namesake(tmp_path):
    write_clip(tmp_path / "anna" / "1.wav")
    write_clip(tmp_path / "ben" / "2.wav")
    write_lines(tmp_path / "list.csv", ["path,text", "ben/1.wav,one"])
    assert not read_corpus(tmp_path).utterances[0].audio.exists()


def test_workbook(folder):
    workbook = openpyxl.Workbook()
    for row in [["Field notes"], [], ["Audio", "Text"], EXPECTED[0], [], EXPECTED[1]]:
        workbook.active.append(row)
    workbook.save(folder / "list.xlsx")
    assert pairs(folder) == EXPECTED


def test_file_and_folder_names_give_the_splits(folder):
    write_lines(folder / "train.csv", ["path,text", "a.wav,one"])
    write_lines(folder / "all.csv", ["path,text", "a.wav,one", "b.wav,two"])
    write_lines(folder / "validation" / "metadata.csv", ["file_name,text", "../wavs/b.wav,two"])
    corpus = read_corpus(folder)
    assert [(u.split, u.text) for u in corpus.utterances] == [("train", "one"), ("dev", "two")]
    assert [problem.kind for problem in corpus.problems] == ["unused file"]


def test_common_voice_delta_inside_its_release_folder(tmp_path):
    write_common_voice(tmp_path / "cv" / "en", sizes={"train": 0, "other": 3, "invalidated": 2})
    assert [u.split for u in read_corpus(tmp_path).utterances] == [""] * 3


def test_two_languages_are_not_mixed(tmp_path):
    for language in ("en", "tt"):
        write_common_voice(tmp_path / language, language, {"train": 1})
    with pytest.raises(PhonoprimeError, match="several corpora"):
        read_corpus(tmp_path)


def test_nemo_manifest(folder):
    rows = [
        {"audio_filepath": "/elsewhere/wavs/a.wav", "duration": 2.01, "text": "one"},
        {"audio_filepath": "wavs/b.wav", "offset": 0.5, "duration": 1, "text": "two"},
    ]
    manifest = write_lines(folder / "dev_manifest.json", [*map(json.dumps, rows), '{"cut": '])
    corpus = read_corpus(folder)
    assert [len(load_utterance(u)) for u in corpus.utterances] == [32_000, 16_000]
    assert {u.split for u in corpus.utterances} == {"dev"}
    assert [(p.origin, p.dropped) for p in corpus.problems] == [(f"{manifest}:3", True)]


@pytest.mark.parametrize("as_cuts", [True, False])
def test_lhotse_manifests(folder, as_cuts):
    recording = {
        "id": "r",
        "sources": [{"type": "file", "channels": [0, 1], "source": "wavs/a.wav"}],
    }
    said = {"id": "s", "recording_id": "r", "duration": 1, "channel": 1, "text": "one"}
    cut = {"start": 0.5, "recording": recording, "supervisions": [said | {"start": 0.25}]}
    files = {"recordings": recording, "supervisions": said | {"start": 0.75}}
    for kind, row in (files | ({"cuts": cut} if as_cuts else {})).items():
        (folder / f"my_{kind}.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    [found] = read_corpus(folder).utterances
    assert (found.text, found.start, found.end, found.channel) == ("one", 0.75, 1.75, 1)


def test_parquet_with_embedded_audio(folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / ".cache"))
    audio = {"bytes": (folder / "wavs" / "a.wav").read_bytes(), "path": "first.wav"}
    table = pyarrow.Table.from_pylist([{"path": "/gone.wav", "audio": audio, "sentence": "one"}])
    pyarrow.parquet.write_table(table, folder / "test-00000-of-00001.parquet")
    [found] = read_corpus(folder).utterances
    assert (found.id, found.split, len(load_utterance(found))) == ("first", "test", 32_000)

"""Input past a stated limit gets a quick refusal."""

import openpyxl
import pyarrow.parquet
import pytest
from layouts import read_audio, write_clip, write_common_voice, write_lines

from phonoprime.config.data import DataSettings
from phonoprime.corpora.reading import read_corpus
from phonoprime.errors import PhonoprimeError
from phonoprime.preparation import examine


def test_an_overlong_recording_is_refused_in_training_and_in_recognition(tmp_path, monkeypatch):
    corpus = write_common_voice(tmp_path)
    long = write_clip(corpus / "clips" / "clip0.wav", seconds=8)
    monkeypatch.setattr("phonoprime.corpora.audio.MAX_RECORDING_HOURS", 0.001)
    [problem] = examine(DataSettings(speech=corpus, language="qaa")).problems
    assert "longer than the limit" in problem.message and problem.dropped
    with pytest.raises(PhonoprimeError, match="longer than the limit"):
        read_audio(long)


def test_an_overlong_transcript_is_named(tmp_path):
    write_clip(tmp_path / "a.wav")
    table = write_lines(tmp_path / "a.tsv", ["path\ttext", f"a.wav\t{'a' * 100_001}"])
    [problem] = examine(DataSettings(speech=table, language="qaa")).problems
    assert problem.origin.endswith("a.tsv:2") and "100,000 characters" in problem.message


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    openpyxl.Workbook().save(tmp_path / "a.xlsx")
    monkeypatch.setattr("phonoprime.corpora.tables.MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(PhonoprimeError, match="unpacks to more than the limit"):
        read_corpus(tmp_path / "a.xlsx")


def test_a_parquet_row_group_that_is_too_large_is_refused(tmp_path, monkeypatch):
    table = pyarrow.table({"audio": ["a.wav"], "text": ["a" * 2000]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    monkeypatch.setattr("phonoprime.corpora.layouts.parquet.MAX_ROW_GROUP_BYTES", 1000)
    with pytest.raises(PhonoprimeError, match="smaller groups"):
        read_corpus(tmp_path / "a.parquet")

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonoprime.errors import PhonoprimeError
from phonoprime.scoring.transcripts import read_transcripts, write_transcripts

EXPECTED = {"u1": "one, two", "u2": "", "u3": "three"}
WORD = st.text("ab中ی,;\"'{#", min_size=1, max_size=3)


@pytest.mark.parametrize(
    "content",
    [
        "u1 one, two\nu2\nu3 three\n",
        "\ufeffu1 one, two\r\n\r\nu2 \r\n  u3   three",
        "u1\tone, two\nu2\t\n\t\nu3\tthree\n",
        "u1\tone, two\nu2\nu3 three\n",
        "My test set\n\nID\tText\nu1\tone, two\nu2\t\nu3\tthree\n",
        'id,text\nu1,"one, two"\nu2,\n,\nu3,three\n',
        "id text\nu1 one, two\nu2\nu3 three\n",
        "Text;Speaker;Utt_ID\none, two;ann;u1\n;bo;u2\nthree;ann;u3\n",
        "u1;one, two\nu2;\nu3;three\n",
        '{"file": "clips/u1.wav", "text": "one, two", "segments": []}\n'
        '{"file": "C:\\\\clips\\\\u2.mp3", "text": ""}\n{"text": "three", "file": "u3.flac"}\n',
    ],
)
def test_every_way_of_saving_gives_the_same_transcripts(tmp_path, content):
    path = tmp_path / "text"
    path.write_bytes(content.encode())
    assert read_transcripts(path) == EXPECTED


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.dictionaries(
        st.lists(WORD, min_size=1, max_size=2).map(" ".join),
        st.lists(WORD, max_size=3).map(" ".join),
        min_size=1,
    )
)
def test_what_is_written_is_read_back(tmp_path_factory, transcripts):
    path = tmp_path_factory.getbasetemp() / "round-trip.txt"
    write_transcripts(path, transcripts)
    assert read_transcripts(path) == transcripts


def test_line_breaks_in_a_hypothesis_cannot_make_another_utterance(tmp_path):
    write_transcripts(tmp_path / "text", {"my clip": "one\nu2\ttwo"})
    assert read_transcripts(tmp_path / "text") == {"my clip": "one u2 two"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"u1 a\nu2 b\nu1 c\n", "text:3: the id 'u1' appears a second time"),
        (b'{"file": "a/x.wav", "text": ""}\n{"file": "b/x.wav", "text": ""}', "text:2: the id 'x'"),
        (b'{"file": "x.wav", "text": ""}\n{"file": "y.w', "text:2: expected one JSON object"),
        (b'[\n{"file": "x.wav", "text": ""}\n]', "text:1: expected one JSON object"),
        (b"u1\ta\n\tb\n", "text:2: the line has no id"),
        (b"u1\tann\tone\nu2\tbo\ttwo\n", "text:1: more than 2 columns"),
        (b'id,text\nu1,"one\ntwo"\n', "text:2: bad CSV"),
        (b"\n\n", "holds no transcript"),
        ("u1 中国".encode("gbk"), "iconv"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, content, message):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(PhonoprimeError, match=message):
        read_transcripts(tmp_path / "text")

import pympi
import pytest
from layouts import write_clip, write_lines
from praatio import textgrid

from phonoprime.corpora.reading import read_corpus
from phonoprime.errors import PhonoprimeError

SPANS = [(0.5, 2.0, 'she said "été"'), (2.5, 4.0, "item [1] = 2")]


def spans(path, tier=None):
    utterances = read_corpus(path, tier).utterances
    assert all(utterance.audio.is_file() for utterance in utterances)
    return [(utterance.start, utterance.end, utterance.text) for utterance in utterances]


def write_textgrid(folder, tiers, form="long_textgrid", encoding="utf-8"):
    path = write_clip(folder / "talk.wav", 5).with_suffix(".TextGrid")
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.PointTier("tones", [(1.0, "H")], 0, 5))
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 5))
    grid.save(str(path), form, includeBlankSpaces=True)
    path.write_text(path.read_text("utf-8"), encoding)
    return path


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_textgrid(tmp_path, form, encoding):
    path = write_textgrid(tmp_path, {"Mary": SPANS}, form, encoding)
    assert spans(tmp_path) == spans(path) == SPANS
    line = int(read_corpus(path).utterances[0].origin.rpartition(":")[2])
    assert "she said" in path.read_text(encoding).splitlines()[line - 1]


def test_aligned_words_become_phrases(tmp_path):
    words = [
        (0.1, 0.4, "we"),
        (0.4, 0.8, "go"),
        (0.8, 2, "sil"),
        (2, 2.3, "you"),
        (2.3, 2.8, "stay"),
    ]
    write_textgrid(tmp_path, {"words": words, "phones": [(0.1, 0.2, "w")]})
    assert spans(tmp_path) == [(0.1, 0.8, "we go"), (2, 2.8, "you stay")]


def test_unclear_tiers_must_be_chosen(tmp_path):
    write_textgrid(tmp_path, {"Tatar": SPANS[:1], "Russian": SPANS[1:]})
    for tier in (None, "Tartar"):
        with pytest.raises(PhonoprimeError, match=r"Tatar, Russian|Russian, Tatar"):
            read_corpus(tmp_path, tier)
    assert spans(tmp_path, "tatar") == SPANS[:1]
    assert spans(tmp_path, "Tatar, Rus*") == SPANS


def test_a_cut_textgrid_is_named(tmp_path):
    path = write_textgrid(tmp_path, {"Mary": SPANS})
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(PhonoprimeError, match=r"talk\.TextGrid is not a whole"):
        read_corpus(tmp_path)


@pytest.mark.parametrize("relative", ["./media/day%201.wav", None])
def test_elan_follows_its_media_link_and_finds_the_transcript(tmp_path, relative):
    audio = write_clip(tmp_path / "media" / "day 1.wav", 5)
    write_clip(tmp_path / "session.wav")
    eaf = pympi.Eaf()
    eaf.add_linked_file("file:///C:/field/day 1.wav", relative, "audio/x-wav")
    eaf.add_linguistic_type("note", "Symbolic_Association", False)
    eaf.add_tier("ref@A", part="Alsu")
    eaf.add_annotation("ref@A", 500, 2000, "session.001")
    for name, value in [("tx@A", "исәнмесез"), ("ft@A", "hello")]:
        eaf.add_tier(name, "note", "ref@A", part="Alsu")
        eaf.add_ref_annotation(name, "ref@A", 600, value)
    eaf.to_file(str(tmp_path / "session.eaf"))
    [found] = read_corpus(tmp_path).utterances
    assert (found.audio, found.speaker) == (audio, "Alsu")
    assert spans(tmp_path) == [(0.5, 2.0, "исәнмесез")]
    assert spans(tmp_path, "ft@*") == [(0.5, 2.0, "hello")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "talk.en.srt",
            "1\r\n00:00:00,500 --> 00:00:02,000\r\n<i>salt &</i>\r\npepper\r\n"
            "2\r\n00:00:02,500 --> 00:00:04,000\r\n{\\an8}42\r\n\r\n"
            "3\r\n00:00:04,000 --> 00:00:05,000\r\n[music]",
        ),
        (
            "talk.vtt",
            "WEBVTT\n\nNOTE not speech\n\nfirst\n00:00.500 --> 00:02.000 align:start\n"
            "<v Anna>salt &amp; <00:01.000><c>pepper</c>\n\n00:02.500 --> 00:04.000\n42",
        ),
    ],
)
def test_subtitles(tmp_path, name, content):
    write_clip(tmp_path / "talk.mp3", 5)
    write_lines(tmp_path / name, [content])
    assert spans(tmp_path) == [(0.5, 2.0, "salt & pepper"), (2.5, 4.0, "42")]


def test_a_cue_with_broken_times_is_named(tmp_path):
    path = write_lines(tmp_path / "talk.srt", ["1", "00:00:0x,500 --> 00:00:02,000", "one"])
    assert [(p.origin, p.dropped) for p in read_corpus(path).problems] == [(f"{path}:2", True)]

import pytest
from layouts import write_aishell, write_clip, write_csj, write_csj_talk, write_lines

from phonoprime.corpora.csj_tags import resolve_tags
from phonoprime.corpora.reading import read_corpus
from phonoprime.errors import PhonoprimeError


def test_kaldi_segments_are_read_and_commands_never_run(tmp_path):
    write_clip(tmp_path / "audio" / "talk.wav", 4)
    data, marker = tmp_path / "data" / "train", tmp_path / "ran"
    write_lines(data / "wav.scp", ["talk audio/talk.wav", f"piped touch {marker} |"])
    write_lines(data / "segments", ["a talk 0.5 2", "b talk 2 -1", "c piped 0 1"])
    write_lines(data / "text", ["a one two", "b\tthree", "c four", "d five"])
    write_lines(data / "utt2spk", ["a anna", "b ben"])
    corpus = read_corpus(tmp_path / "data")
    assert [(u.id, u.text, u.speaker, u.start, u.end, u.split) for u in corpus.utterances] == [
        ("a", "one two", "anna", 0.5, 2, "train"),
        ("b", "three", "ben", 2, None, "train"),
    ]
    assert corpus.utterances[0].audio.is_file()
    assert [p.origin for p in corpus.problems] == [f"{data}/wav.scp:2", f"{data}/text:4"]
    assert not marker.exists()


def test_librispeech(tmp_path):
    for speaker, part in enumerate(["dev-clean", "test-other", "train-clean-100"]):
        clip = write_clip(tmp_path / "LibriSpeech" / part / f"{speaker}/7/{speaker}-7-0000.flac")
        write_lines(clip.with_name(f"{speaker}-7.trans.txt"), [f"{clip.stem} HELLO"])
    found = [(u.split, u.speaker) for u in read_corpus(tmp_path).utterances]
    assert found == [("dev", "0"), ("test-other", "1"), ("train", "2")]


def test_audio_beside_text(tmp_path):
    for name in ("anna/1.wav", "anna/1.mp3", "ben/1.WAV", "ben/2.wav", "ben/3.wav"):
        write_clip(tmp_path / name)
    write_lines(tmp_path / "anna" / "1.txt", ["\ufeffone", "two"])
    write_lines(tmp_path / "ben" / "1.TXT", ["three"])
    write_lines(tmp_path / "ben" / "3.txt", ["четыре"], "cp1251")
    (tmp_path / "ben" / "._1.wav").write_bytes(b"left by a Mac")
    corpus = read_corpus(tmp_path)
    found = [(u.id, u.speaker, u.text) for u in corpus.utterances]
    assert found == [("1", "anna", "one two"), ("1~2", "ben", "three")]
    assert [p.kind for p in corpus.problems] == ["no transcript", "unreadable transcript"]


def test_aishell(tmp_path):
    wav = write_aishell(tmp_path) / "data_aishell" / "wav"
    write_clip(wav / "train" / "S0000" / "BAC009S0000W0999.wav")
    corpus = read_corpus(tmp_path)
    assert sorted(u.split for u in corpus.utterances) == ["dev"] * 2 + ["test"] * 2 + ["train"] * 8
    assert [(p.kind, p.dropped) for p in corpus.problems] == [("no transcript", False)]
    (wav / "S0100.tar.gz").touch()
    with pytest.raises(PhonoprimeError, match="tar xzf"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(("part", "talks"), [("", 5), ("WAV/core", 4)])
def test_csj_test_talks_come_from_both_parts(tmp_path, part, talks):
    write_csj_talk(write_csj(tmp_path), "core", "S05M0613", [(0, 1, "L", [("海", "ウミ")])])
    splits = [u.split for u in read_corpus(tmp_path / part).utterances]
    assert sorted(splits) == sorted(["eval1", "eval2", "eval3", *["train"] * talks] * 2)


def test_csj_segments_are_joined_and_keep_their_own_readings(tmp_path):
    segments = [
        (0.0, 1.0, "L", [("(F えー)", "(F エー)"), ("(M 日本", "(M (W ニホ;ニッポン)")]),
        (0.5, 1.0, "R", [("はい", "ハイ")]),
        (1.5, 10.5, "L", [("だ)", "ダ<H>)")]),
        (10.6, 11.0, "L", [("海", "ウミ")]),
        (11.1, 11.3, "L", [("<雑音>", "<雑音>")]),
        (12.0, 13.0, "L", [("(R ××)", "(R ××)")]),
    ]
    write_csj_talk(tmp_path, "core", "D01F0002", segments)
    corpus = read_corpus(tmp_path)
    assert [(u.audio.stem[-1], u.start, u.end, u.text, u.phonemes) for u in corpus.utterances] == [
        ("L", 0.0, 10.5, "えー日本だ", "e e n i cl p o N d a"),
        ("L", 10.6, 11.0, "海", "u m i"),
        ("R", 0.5, 1.0, "はい", "h a i"),
    ]
    assert [problem.kind for problem in corpus.problems] == ["masked speech"]


@pytest.mark.parametrize(
    ("tagged", "plain"),
    [
        ("(D2 の)(笑 (? 海,膿))(?)", "の海"),
        ("(A 二十;２０)(A エヌ;Ｎ)", "二十Ｎ"),
        ("(B シブタニ;シブヤ)(K たち(F ん)ばな;橘)", "シブタニ橘"),
        ("ア<FV>ノ)(L ネ", "アノネ"),
    ],
)
def test_csj_tags(tagged, plain):
    assert resolve_tags(tagged) == plain


def test_an_unknown_layout_lists_the_known_ones(tmp_path):
    write_clip(tmp_path / "a.wav")
    with pytest.raises(PhonoprimeError, match="Common Voice, Kaldi"):
        read_corpus(tmp_path)

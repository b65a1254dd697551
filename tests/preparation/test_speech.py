import shutil
from importlib.util import find_spec

import pytest
from layouts import SENTENCES, write_aishell, write_clip, write_common_voice, write_csj, write_lines
from locations import REAL_DATA, needs_real_data

from phonoprime.config.data import DataSettings
from phonoprime.errors import PhonoprimeError
from phonoprime.preparation import examine, prepare, read_split


def data(speech, **settings):
    return DataSettings(**{"speech": speech, "language": "en", "g2p": "letters"} | settings)


def ids(utterances):
    return [utterance.id for utterance in utterances]


def add_row(corpus, name, text, seconds=2.0):
    with (corpus / "train.tsv").open("a", encoding="utf-8") as table:
        table.write(f"someone\t{name}\t{text}\t2\n")
    return write_clip(corpus / "clips" / name, seconds)


def write_unsplit(folder, speakers, sentences):
    rows = [
        f"{write_clip(folder / f'{number}.wav', 1.5).name},{speaker},{sentence}"
        for number, (speaker, sentence) in enumerate(zip(speakers, sentences, strict=False))
    ]
    write_lines(folder / "list.csv", ["path,speaker,text", *rows])
    return folder


def test_given_splits_are_kept(tmp_path):
    found = prepare(data(write_common_voice(tmp_path, sizes={"train": 8, "dev": 2})))
    assert (len(found.train), len(found.dev), found.tests, found.problems) == (8, 2, {}, [])
    assert (found.train[0].text, found.train[0].seconds) == ("the cat sings at home", 2.0)


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("[laughs] she left ((door slams)) <unk>", "she left"),
        ("she (Inaudible) left xxx {background noise} ???", "she left"),
        ("she [left early] (musician), bowl XXX", "she left early musician bowl xxx"),
    ],
)
def test_transcribers_marks_are_not_speech(tmp_path, written, spoken):
    add_row(write_common_voice(tmp_path), "a.wav", written)
    assert prepare(data(tmp_path)).train[-1].text == spoken


def test_entries_that_only_mark_a_noise_never_stop_training(tmp_path):
    write_common_voice(tmp_path)
    for number, mark in enumerate(["***", "[coughing]", "xxx", "((phone rings))"]):
        add_row(tmp_path, f"{number}.wav", mark)
    found = prepare(data(tmp_path))
    assert len(found.train) == 8
    assert [problem.kind for problem in found.problems] == ["no speech"] * 4


def test_digests_follow_content_and_the_cache_notices_changes(tmp_path):
    def digests(corpus):
        return [u.audio_digest for u in prepare(data(corpus), cache=tmp_path / "cache").train]

    first = digests(write_common_voice(tmp_path / "a"))
    assert digests(shutil.copytree(tmp_path / "a", tmp_path / "b")) == first
    write_clip(tmp_path / "b" / "clips" / "clip0.wav", 3)
    assert [a == b for a, b in zip(first, digests(tmp_path / "b"), strict=True)] == [0] + [1] * 7


@pytest.mark.parametrize(
    ("kind", "text", "seconds", "damage"),
    [
        ("missing audio", "hello", 2, lambda clip: clip.unlink()),
        ("unreadable audio", "hello", 2, lambda clip: clip.write_bytes(b"")),
        ("truncated audio", "hello", 2, lambda clip: clip.write_bytes(clip.read_bytes()[:30_000])),
        ("empty audio", "hello", 0, None),
        ("audio too short", "a", 0.09, None),
        ("overlong audio", "hello", 31, None),
        ("empty transcript", "...", 2, None),
        ("unreadable characters", "room 101", 2, None),
        ("transcript too long", "aaa", 0.19, None),  # three labels, but five frames
    ],
)
def test_a_faulty_clip_is_named_and_the_rest_is_used(tmp_path, kind, text, seconds, damage):
    clip = add_row(write_common_voice(tmp_path), "bad.wav", text, seconds)
    if damage:
        damage(clip)
    found = prepare(data(tmp_path))
    assert len(found.train) == 8
    [problem] = found.problems
    assert (problem.kind, problem.origin, problem.dropped) == (kind, f"{tmp_path}/train.tsv:10", 1)


def test_dropping_more_than_a_tenth_stops_training(tmp_path):
    write_common_voice(tmp_path)
    for name in ("a.wav", "b.wav"):
        add_row(tmp_path, name, "hello").unlink()
    with pytest.raises(PhonoprimeError, match=r"(?s)2 of 14 .*missing audio.*train\.tsv:10"):
        prepare(data(tmp_path))


def test_duplicates_and_overlaps_are_reported(tmp_path):
    clips = write_common_voice(tmp_path) / "clips"
    shutil.copy(clips / "clip0.wav", add_row(tmp_path, "again.wav", SENTENCES["en"][0]))
    shutil.copy(clips / "clip8.wav", add_row(tmp_path, "leak.wav", "from the dev set"))
    add_row(tmp_path, "reread.wav", SENTENCES["en"][10])
    found = prepare(data(tmp_path))
    assert [p.kind for p in found.problems] == ["duplicate", "audio overlap", "sentence overlap"]
    assert ids(found.train)[8:] == ["leak", "reread"]


@pytest.mark.parametrize(
    ("speakers", "sentences", "by_speaker"),
    [
        ("abcdefgh" * 3, SENTENCES["en"], True),
        ("abc" * 4, SENTENCES["en"], True),
        ("a" * 12, SENTENCES["en"], False),
        ([""] * 3, SENTENCES["en"], False),
        (sorted("abcd" * 6), SENTENCES["en"][:6] * 4, False),
    ],
    ids=["many speakers", "three", "one", "unknown", "all read the same list"],
)
def test_carved_sets_are_apart_and_found_again(tmp_path, speakers, sentences, by_speaker):
    found = prepare(data(write_unsplit(tmp_path, speakers, sentences)), seed=5)
    held_out = found.dev + found.tests["test"]
    assert found.train and found.dev
    assert not {u.text for u in held_out} & {u.text for u in found.train}
    assert {u.speaker for u in held_out}.isdisjoint(u.speaker for u in found.train) == by_speaker
    assert read_split(tmp_path, "test", found.language) == found.tests["test"]
    assert ids(read_split(tmp_path, "dev", found.language)) == ids(found.dev)
    assert len(read_split(tmp_path, "all", found.language)) == len(speakers)


def test_other_dev_and_test_sets_leave_the_own_ones_held_out(tmp_path):
    corpus = write_common_voice(tmp_path / "cv")
    other = write_unsplit(tmp_path / "street", "ab", ["near the bus", "in the rain"])
    text = write_lines(tmp_path / "text.txt", [*SENTENCES["en"][7:12], "In the rain."])
    found = prepare(data(corpus, dev=other, test=[other], text=[text]))
    assert (len(found.train), ids(found.dev), list(found.tests)) == (8, ["0", "1"], ["street"])
    assert (len(found.sentences), found.summary.text.held_out) == (1, 5)


def test_a_test_table_is_evaluated_whole_and_never_trained_on(tmp_path):
    table = write_common_voice(tmp_path) / "test.tsv"
    found = examine(data(table))
    assert "no utterance to train on" in found.refusal
    assert len(read_split(table, "test", found.language)) == 2


def test_hours_are_seeded_and_nested(tmp_path):
    write_common_voice(tmp_path, sizes={"train": 20, "dev": 2})

    def subset(seconds, seed):
        found = prepare(data(tmp_path, hours=seconds / 3600), seed)
        assert len(found.dev) == 2
        return set(ids(found.train))

    assert len(subset(9, 0)) == 5
    assert subset(9, 0) < subset(19, 0) < subset(999, 0)
    assert subset(9, 0) != subset(9, 1)


def test_csj_has_three_test_sets_and_its_own_phonemes(tmp_path):
    found = prepare(data(write_csj(tmp_path) / "WAV" / "core", language="ja"))
    assert sorted(found.tests) == ["eval1", "eval2", "eval3"]
    assert (len(found.train), len(found.dev)) == (6, 2)
    assert all(" w a " in utterance.phonemes for utterance in found.train)
    assert read_split(tmp_path, "eval2", found.language) == found.tests["eval2"]
    with pytest.raises(PhonoprimeError, match="eval1"):
        read_split(tmp_path, "eval4", found.language)


@pytest.mark.skipif(not find_spec("pyopenjtalk"), reason="needs the japanese extra")
@pytest.mark.parametrize(("g2p", "particle"), [("auto", " wa "), ("openjtalk", " w a ")])
def test_a_corpus_s_own_readings_take_the_tool_s_notation(tmp_path, g2p, particle):
    cells = {9: "B", 22: "今日は雨", 24: "キョーワアメ"}
    bccwj = tmp_path / "OW.txt"
    bccwj.write_text("\t".join(cells.get(i, "") for i in range(25)), encoding="utf-8")
    speech = write_csj(tmp_path / "csj") / "WAV" / "core"
    found = prepare(data(speech, language="ja", g2p=g2p, text=[bccwj]))
    assert all(particle in utterance.phonemes for utterance in found.train)
    assert [particle in phonemes for _, phonemes in found.sentences] == [True]


def test_aishell_loses_its_word_spaces(tmp_path):
    found = prepare(data(write_aishell(tmp_path), language="zh", g2p="auto"))
    assert (found.train[0].text, len(found.train[0].phonemes.split())) == ("我们今天去学校", 7)


@needs_real_data
@pytest.mark.parametrize(
    ("sample", "language", "count"),
    [("aishell", "zh", 11), ("tatar", "tt", 100), ("textgrid", "en", 8), ("urdu", "ur", 15)],
)
def test_real_samples_are_read_as_they_are(sample, language, count):
    found = prepare(data(REAL_DATA / "samples" / sample, language=language, g2p="auto"))
    assert len(found.train + found.dev + found.tests["test"]) == count

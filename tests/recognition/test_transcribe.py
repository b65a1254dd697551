import json
from pathlib import Path

import av
import pympi
import pytest
import soundfile
import srt
import tiny
import webvtt
from commands import phonoprime_command
from praatio import textgrid

from phonoprime.recognition.formats import SUFFIXES, render
from phonoprime.recognition.transcript import Segment, Transcript, Word

WORDS = [
    Word(3599.5, 3599.9, "r&b", 0.9),
    Word(3599.9, 3600.25, "l'été", 0.4),
    Word(3600.25, 3600.25, "x", 0),
]
TRANSCRIPT = Transcript(
    "r&b l'été x", "fr", 3601, (Segment(3599.5, 3600.25, "r&b l'été x", tuple(WORDS)),)
)
SILENCE = Transcript("", "fr", 0, ())


def saved(tmp_path, transcript, name):
    path = tmp_path / f"talk{SUFFIXES[name]}"
    path.write_text(render(transcript, name, tmp_path / "talk.wav"), encoding="utf-8")
    return path


def test_subtitles_read_back(tmp_path):
    [cue] = srt.parse(saved(tmp_path, TRANSCRIPT, "srt").read_text(encoding="utf-8"))
    assert (cue.start.total_seconds(), cue.end.total_seconds()) == (3599.5, 3600.25)
    assert cue.content == TRANSCRIPT.text
    [caption] = webvtt.read(saved(tmp_path, TRANSCRIPT, "vtt"))
    assert (caption.start, caption.end) == ("00:59:59.500", "01:00:00.250")
    assert caption.text == TRANSCRIPT.text


def test_a_long_segment_becomes_cues_short_enough_to_read():
    words = tuple(Word(n * 0.4, n * 0.4 + 0.3, f"word{n}", 1) for n in range(31))
    text = " ".join(word.text for word in words)
    transcript = Transcript(text, "en", 13, (Segment(0, 12.3, text, words),))
    cues = [cue.content for cue in srt.parse(render(transcript, "srt", Path()))]
    assert " ".join(cues) == text and max(map(len, cues)) <= 84


@pytest.mark.parametrize(("transcript", "words"), [(TRANSCRIPT, WORDS), (SILENCE, [])])
def test_praat_and_elan_files_read_back(tmp_path, transcript, words):
    grid = textgrid.openTextgrid(saved(tmp_path, transcript, "textgrid"), False)
    assert [(e.start, e.label) for e in grid.getTier("words").entries] == [
        (w.start, w.text) for w in words
    ]
    elan = pympi.Eaf(str(saved(tmp_path, transcript, "eaf")))
    spans = sorted(elan.get_annotation_data_for_tier("words"))
    assert [(start / 1000, text) for start, _, text in spans] == [(w.start, w.text) for w in words]
    assert elan.media_descriptors[0]["MEDIA_URL"] == (tmp_path / "talk.wav").as_uri()


def encode(path, codec, audio, with_video=False):
    with av.open(path, "w") as container:
        picture = container.add_stream("mpeg4", rate=1, width=16, height=16) if with_video else None
        stream = container.add_stream(codec, rate=48_000, layout="stereo")
        frame = av.AudioFrame.from_ndarray(audio[None], format="flt", layout="mono")
        frame.rate, frame.pts = tiny.RATE, 0
        if picture:
            container.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")) + picture.encode())
        container.mux(stream.encode(frame) + stream.encode())


def test_a_folder_of_every_format_is_transcribed_and_one_bad_file_spoils_nothing(
    chord_model, tmp_path
):
    audio = tiny.speak("今天下雨")
    for name in "wav", "flac", "ogg":
        soundfile.write(tmp_path / f"{name}.{name}", audio, tiny.RATE)
    for name, codec in {"mp3": "mp3", "opus": "libopus", "m4a": "aac", "webm": "libopus"}.items():
        encode(tmp_path / f"{name}.{name}", codec, audio)
    encode(tmp_path / "video.mp4", "aac", audio, with_video=True)
    (tmp_path / "broken.mp3").write_bytes(b"not audio")
    outcome = phonoprime_command("transcribe", chord_model, tmp_path, "--format", "json")
    assert outcome.status == 1 and outcome.err.count("broken.mp3") == 1
    results = [json.loads(line) for line in outcome.out.splitlines()]
    assert [result["text"] for result in results] == ["今天下雨"] * 8
    assert {"start", "end", "text", "words"} <= results[0]["segments"][0].keys()


def test_standard_input_and_a_hotword_file_as_people_save_it(chord_model, tmp_path):
    soundfile.write(clip := tmp_path / "a.wav", tiny.speak("今天下雨"), tiny.RATE)
    (hotwords := tmp_path / "names.txt").write_bytes("\ufeff山上；夏宇;;\r\n\r\n".encode())
    arguments = ["transcribe", chord_model, "-", "--hotwords", hotwords]
    assert phonoprime_command(*arguments, stdin=clip.read_bytes()).out == "今天夏宇\n"


def test_no_output_is_overwritten_by_another_input_of_the_same_name(chord_model, tmp_path):
    sentences, out = tiny.SPLITS["train"][:3], tmp_path / "out"
    clips = [tmp_path / "a" / "talk.wav", tmp_path / "a" / "talk.flac", tmp_path / "talk.wav"]
    clips[0].parent.mkdir()
    for clip, sentence in zip(clips, sentences, strict=True):
        soundfile.write(clip, tiny.speak(sentence), tiny.RATE)
    for inputs in clips[:2], clips[2:], clips:
        assert phonoprime_command("transcribe", chord_model, *inputs, "--out", out).status == 0
    written = {path.name: path.read_text(encoding="utf-8").strip() for path in out.iterdir()}
    assert written == dict(zip(["talk.txt", "talk-2.txt", "talk-3.txt"], sentences, strict=True))

import io
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
import tiny
import torch
from layouts import read_audio
from locations import REAL_DATA, needs_real_data

import phonoprime
from phonoprime.models.batching import map_in_batches
from phonoprime.recognition.cutting import Piece, cut, stitch
from phonoprime.recognition.transcript import Segment, Word
from phonoprime.text.languages import get_language

SENTENCES = [s for s in tiny.SPLITS["train"] if len(set(s)) == len(s) and "她" not in s]
SYLLABLE_SECONDS = 1 / 5 + 1 / 12


@pytest.fixture(scope="module")
def recognizer(chord_model):
    return phonoprime.load(chord_model)


def hiss(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * tiny.RATE)).astype(np.float32)


def test_each_character_gets_its_time_and_a_confidence(recognizer):
    [segment] = recognizer.transcribe(tiny.speak("我们去山上")).segments
    assert [word.text for word in segment.words] == list("我们去山上")
    for place, word in enumerate(segment.words):
        assert word.start < (place + 1) * SYLLABLE_SECONDS and word.end > place * SYLLABLE_SECONDS
        assert 0.5 < word.confidence <= 1


def test_paths_files_and_arrays_give_the_same_text(recognizer, tmp_path):
    audio = tiny.speak("今天下雨")
    stereo = np.stack([soxr.resample(audio, tiny.RATE, 44_100)] * 2, axis=1)
    soundfile.write(path := tmp_path / "a.flac", stereo, 44_100)
    for source, rate in [
        (path, 16_000),
        (str(path), 16_000),
        (io.BytesIO(path.read_bytes()), 16_000),
        (stereo, 44_100),
        (stereo.T, 44_100),
        ((audio * 32767).astype(np.int16), 16_000),
        (torch.tensor(audio), 16_000),
    ]:
        assert recognizer.transcribe(source, sample_rate=rate).text == "今天下雨"


@pytest.mark.parametrize("audio", [np.array([np.nan]), np.zeros((2, 2, 2)), None])
def test_what_is_not_audio_is_refused(recognizer, audio):
    with pytest.raises(phonoprime.PhonoprimeError, match="finite samples"):
        recognizer.transcribe(audio)


@pytest.mark.parametrize("hotwords", [[], ["今天", "山上"]])
@pytest.mark.parametrize(("seconds", "level"), [(0, 0), (3, 0), (3, 0.002), (3, 0.03), (70, 0.002)])
def test_silence_and_faint_noise_give_no_text(recognizer, seconds, level, hotwords):
    transcript = recognizer.transcribe(hiss(seconds, level), hotwords=hotwords)
    assert (transcript.text, transcript.segments, transcript.duration) == ("", (), seconds)


@pytest.mark.parametrize("samples", [0, 399, 400, 3200])
def test_a_very_short_clip_gives_at_most_a_word(recognizer, samples):
    assert len(recognizer.transcribe(tiny.speak("雨")[1333:][:samples]).text) <= 2


def test_a_long_recording_gives_every_sentence_once_and_times_only_rise(recognizer):
    clips = [np.concatenate([tiny.speak(s), np.zeros(24_000, np.float32)]) for s in SENTENCES * 6]
    transcript = recognizer.transcribe(np.concatenate(clips)[:-24_000], vad=False)
    assert transcript.duration > 70
    assert [segment.text for segment in transcript.segments] == SENTENCES * 6
    edges = np.cumsum([0, *map(len, clips)]) / tiny.RATE
    for segment, (start, end) in zip(transcript.segments, pairwise(edges), strict=True):
        assert start - 0.6 < segment.start < segment.end < end
    times = [time for s in transcript.segments for w in s.words for time in (w.start, w.end)]
    assert times == sorted(times)


def test_pieces_of_speech_without_pauses_overlap_and_each_word_is_kept_once():
    starts, random = np.arange(0.1, 99.9, 0.3), np.random.default_rng(0)

    def recognise(piece):  # each piece places a word a little differently, and garbles its edges
        end = piece.start + piece.seconds
        inside = [(n, t) for n, t in enumerate(starts) if piece.start <= t < end]
        edge = [
            (t < piece.start + 0.4 and piece.start > 0) or end - 0.4 < t < 99 for _, t in inside
        ]
        times = [t + random.uniform(-0.06, 0.06) for _, t in inside]
        texts = ["?" if garbled else str(n) for (n, _), garbled in zip(inside, edge, strict=True)]
        words = tuple(Word(t, t + 0.1, text, 1) for t, text in zip(times, texts, strict=True))
        return piece, Segment(piece.start, end, "", words)

    pieces = list(cut([hiss(100, 0.1)], vad=False))
    assert max(piece.seconds for piece in pieces) < 14
    segments = stitch(map(recognise, pieces), get_language("en"))
    assert " ".join(segment.text for segment in segments).split() == list(
        map(str, range(len(starts)))
    )


def test_audio_is_read_only_as_fast_as_pieces_are_taken():
    blocks = iter([tiny.speak("今天下雨"), np.zeros(32_000, np.float32)] * 1000)
    assert isinstance(next(cut(blocks, vad=False)), Piece)
    assert len(list(blocks)) > 1950


@needs_real_data
def test_real_speech_is_cut_between_its_sentences_however_quiet():
    clips = [read_audio(path) for path in sorted((REAL_DATA / "english" / "clips").iterdir())[:8]]
    recording = np.concatenate([part for clip in clips for part in (clip, hiss(2, 0.001))])
    middles = np.cumsum([len(clip) / tiny.RATE + 2 for clip in clips]) - 1
    for gain in 1, 0.01:
        pieces = list(cut([recording * gain]))
        assert set(np.searchsorted(middles, [p.start + p.seconds / 2 for p in pieces])) == set(
            range(8)
        )
        assert not any(p.start < time < p.start + p.seconds for p in pieces for time in middles)


def test_a_hotword_takes_effect_only_where_it_sounds_right(recognizer):
    audio = tiny.speak("今天下雨")
    assert recognizer.transcribe(audio, hotwords=["夏宇", "山上", "看书"]).text == "今天夏宇"
    assert recognizer.transcribe(audio, hotwords=["夏山", "明天", "我们去"]).text == "今天下雨"
    with pytest.raises(phonoprime.PhonoprimeError, match="cannot pronounce the hotword 'r2d2'"):
        recognizer.transcribe(audio, hotwords=["R2D2"])


def test_an_llm_that_never_stops_is_bounded_by_what_was_heard_and_flagged(chord_model):
    looping = phonoprime.load(chord_model)
    token = looping.model.llm.vocabulary.encode_text("雨")[0]

    def favour_one_token(_, inputs, logits):
        logits[..., token] = 1e3

    looping.model.llm.network.get_output_embeddings().register_forward_hook(favour_one_token)
    [segment] = looping.transcribe(tiny.speak("今天下雨")).segments
    assert segment.hit_bound and set(segment.text) == {"雨"} and len(segment.text) < 16


def test_a_batch_that_does_not_fit_is_split():
    def double(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return [2 * item for item in batch]

    assert map_in_batches(double, range(9), [3, 1, 4, 1, 5, 9, 2, 6, 5], 1000) == list(
        range(0, 18, 2)
    )

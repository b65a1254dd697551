import io

import av
import numpy as np
import pytest
import soundfile
from layouts import read_audio, tone, write_clip

from phonoprime.corpora.audio import inspect_recording, load_utterance, stream_audio
from phonoprime.corpora.utterance import Utterance
from phonoprime.errors import PhonoprimeError


def sweep(seconds, rate):
    time = np.arange(seconds * rate) / rate
    return (0.3 * np.sin(2 * np.pi * (200 + 20 * time) * time)).astype("f4")


def write_stereo(path, seconds, rate):
    samples = np.stack([sweep(seconds, rate)] * 2)
    if path.suffix != ".m4a":
        soundfile.write(path, samples.T, rate)
        return path
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".ogg", ".mp3", ".m4a"])
def test_any_format_gives_the_same_samples_whole_or_in_part(tmp_path, suffix):
    path = write_stereo(tmp_path / f"a{suffix}", 7, 22_050)
    expected = sweep(7, 16_000)
    whole = read_audio(path)
    part = load_utterance(Utterance("a", path, "", start=4.0, end=6.5))
    assert whole.dtype == np.float32
    assert np.abs(whole[4000:108_000] - expected[4000:108_000]).max() < 0.05
    assert len(part) == 40_000
    assert np.abs(part - expected[64_000:104_000])[100:-100].max() < 0.05
    assert np.array_equal(read_audio(io.BytesIO(path.read_bytes())), whole)
    assert not inspect_recording(path).truncated


def test_long_audio_is_streamed_in_blocks(tmp_path):
    blocks = list(stream_audio(write_clip(tmp_path / "a.wav", 30)))
    assert max(map(len, blocks)) < 200_000
    assert sum(map(len, blocks)) == 480_000


def test_one_channel_can_be_chosen(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([tone(1), tone(2)], axis=1), 16_000)
    right = load_utterance(Utterance("a", tmp_path / "a.wav", "", channel=1))
    assert np.allclose(right, tone(2), atol=1e-4)


@pytest.mark.parametrize("samples", [0, 399, 400, 3200])
def test_very_short_clips_are_read(tmp_path, samples):
    assert len(read_audio(write_clip(tmp_path / "a.wav", samples / 16_000))) == samples


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".ogg"])
def test_a_truncated_file_is_noticed(tmp_path, suffix):
    path = write_clip(tmp_path / f"a{suffix}", 20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    found = inspect_recording(path)
    assert found.truncated or found.error


def test_a_wav_written_to_a_pipe_is_not_called_truncated(tmp_path):
    content = bytearray(write_clip(tmp_path / "a.wav").read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(content)
    found = inspect_recording(tmp_path / "a.wav")
    assert (found.seconds, found.truncated) == (2.0, False)


@pytest.mark.parametrize(
    "content", [b"", b"not audio", b"RIFF1234", b"ffconcat version 1.0\nfile b.wav"]
)
def test_what_is_not_audio_gets_one_message(tmp_path, monkeypatch, content):
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "b.wav")
    (tmp_path / "a.mp3").write_bytes(content)
    with pytest.raises(PhonoprimeError, match=r"cannot read .*a\.mp3"):
        read_audio(tmp_path / "a.mp3")


def test_reading_a_truncated_file_says_where_it_breaks_off(tmp_path, capsys):
    path = write_clip(tmp_path / "a.wav", 20)
    path.write_bytes(path.read_bytes()[: 44 + 2 * 16_000 * 5])
    assert len(read_audio(path)) == 16_000 * 5
    assert "a.wav breaks off at 5.0 s" in capsys.readouterr().err


def test_a_tag_in_an_old_encoding_does_not_stop_an_mp3(tmp_path):
    soundfile.write(path := tmp_path / "a.mp3", tone(1), 16_000)
    path.write_bytes(path.read_bytes() + b"TAG" + "Казан".encode("cp1251").ljust(125, b"\0"))
    assert len(read_audio(path)) >= 16_000

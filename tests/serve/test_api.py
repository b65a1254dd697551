import http.client
import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest
import soundfile
import srt
import tiny
import webvtt
from commands import phonoprime_command

ROUTE = "/v1/audio/transcriptions"
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'


def client_of(url, key="unused"):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, timeout=60)


def transcribe(url, file, key="unused", **options):
    return client_of(url, key).audio.transcriptions.create(model="whisper-1", file=file, **options)


def connect(url):
    return http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)


def send(url, method, path, body=None, headers=None):
    connection = connect(url)
    connection.request(method, path, body, headers or {})
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def test_openais_client_reads_every_format(url, clip):
    assert transcribe(url, clip, language="zh", temperature=0).text == "今天下雨"
    assert transcribe(url, clip, response_format="text").strip() == "今天下雨"
    assert next(srt.parse(transcribe(url, clip, response_format="srt"))).content == "今天下雨"
    assert webvtt.from_string(transcribe(url, clip, response_format="vtt"))[0].text == "今天下雨"
    plain = transcribe(url, clip, response_format="verbose_json")
    assert (plain.language, plain.words, plain.segments[0].text) == ("chinese", None, "今天下雨")
    timed = transcribe(url, clip, response_format="verbose_json", timestamp_granularities=["word"])
    assert [word.word for word in timed.words] == list("今天下雨") and timed.segments is None
    assert transcribe(url, clip, prompt="夏宇, 山上").text == "今天夏宇"
    assert [model.id for model in client_of(url).models.list()] == ["phonoprime-zh"]
    assert send(url, "GET", "/health") == (200, {"status": "ok"})


def test_a_stream_gives_the_text_segment_by_segment(url, tmp_path):
    audio = np.concatenate([tiny.speak("今天下雨"), np.zeros(32_000)] * 6)
    soundfile.write(path := tmp_path / "long.flac", audio, tiny.RATE)
    *deltas, done = transcribe(url, path, stream=True)
    assert [event.type for event in deltas] == ["transcript.text.delta"] * 6
    assert "".join(event.delta for event in deltas) == done.text == transcribe(url, path).text


def test_sixteen_clients_at_once_get_what_each_gets_alone(url, tmp_path):
    paths = [tmp_path / f"{number}.wav" for number in range(16)]
    for path, sentence in zip(paths, tiny.SPLITS["train"] + tiny.TEXT, strict=False):
        soundfile.write(path, tiny.speak(sentence), tiny.RATE)
    api = client_of(url).audio.transcriptions

    def text(number):
        return api.create(model="m", file=paths[number], prompt="夏宇" * (number % 2)).text

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(text, range(16))) == list(map(text, range(16)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"language": "en"}, "only the language zh"),
        ({"temperature": 0.5}, "temperature"),
        ({"response_format": "diarized_json"}, "response_format"),
        ({"timestamp_granularities": ["word"]}, "verbose_json"),
        ({"stream": True, "response_format": "srt"}, "stream"),
        ({"include": ["logprobs"]}, "does not support"),
        ({"prompt": "R2D2"}, "cannot pronounce"),
    ],
)
def test_an_option_that_cannot_take_effect_is_refused(url, clip, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as error:
        transcribe(url, clip, **options)
    assert error.value.type == "invalid_request_error"


@pytest.mark.parametrize("stream", [False, True])
def test_what_is_not_audio_is_refused_in_openais_shape(url, stream):
    with pytest.raises(openai.BadRequestError, match="cannot read the audio"):
        transcribe(url, b"not audio", stream=stream)
    assert send(url, "POST", ROUTE)[1]["error"]["param"] == "file"
    assert send(url, "GET", "/v1/nothing")[1]["error"]["message"] == "Not Found"


def test_an_upload_over_the_limit_gets_413_whether_or_not_it_states_its_size(start_server):
    url, body = start_server(None, 4, 1000), FILE_PART + bytes(2000)
    assert send(url, "POST", ROUTE, body, FORM)[0] == 413
    assert send(url, "POST", ROUTE, iter([body]), FORM)[0] == 413


def test_a_full_queue_gets_429_until_a_place_is_free(start_server, clip):
    def becomes(status):
        for _ in range(200):
            if send(url, "POST", ROUTE)[0] == status:
                return True
            time.sleep(0.02)
        return False

    url = start_server(None, 1, 10**6)
    unfinished = connect(url)
    unfinished.request("POST", ROUTE, FILE_PART, FORM | {"Content-Length": "1000"})
    assert becomes(429)
    unfinished.close()
    assert becomes(400)
    assert transcribe(url, clip).text == "今天下雨"


def test_a_key_is_required_once_it_is_set(start_server, clip):
    url = start_server("secret", 4, 10**6)
    with pytest.raises(openai.AuthenticationError):
        transcribe(url, clip, key="guess")
    assert transcribe(url, clip, key="secret").text == "今天下雨"


@pytest.mark.parametrize("headers", [{"Origin": "http://site.invalid"}, {"Host": "site.invalid"}])
def test_without_a_key_other_sites_are_refused(url, headers):
    assert send(url, "GET", "/v1/models", headers=headers)[0] == 403


def test_the_command_refuses_a_public_address_without_a_key(chord_model):
    outcome = phonoprime_command("serve", chord_model, "--host", "0.0.0.0")
    assert outcome.status == 1 and "--api-key" in outcome.err


def test_the_command_serves_on_loopback_until_it_is_stopped(chord_model, clip):
    command = [sys.executable, "-m", "phonoprime", "serve", chord_model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr if "Listening" in line).split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert transcribe(url, clip).text == "今天下雨"
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()

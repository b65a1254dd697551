import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
import soundfile
import tiny
import uvicorn

import phonoprime
from phonoprime.serve.app import create_app
from phonoprime.serve.gate import Limits


@contextmanager
def serving(model, limits):
    app = create_app(phonoprime.load(model), limits, vad=False)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join(10)


@pytest.fixture(scope="module")
def url(chord_model):
    with serving(chord_model, Limits(None, 32, 10**7)) as address:
        yield address


@pytest.fixture
def start_server(chord_model):
    with ExitStack() as stack:
        yield lambda *limits: stack.enter_context(serving(chord_model, Limits(*limits)))


@pytest.fixture
def clip(tmp_path):
    soundfile.write(path := tmp_path / "rain.wav", tiny.speak("今天下雨"), tiny.RATE)
    return path

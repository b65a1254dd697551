"""The routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, PlainTextResponse, Response, StreamingResponse
from starlette.staticfiles import StaticFiles

from phonoprime.errors import PhonoprimeError
from phonoprime.recognition.cutting import cut
from phonoprime.recognition.formats import render
from phonoprime.recognition.hotwords import Hotwords, split_hotwords
from phonoprime.recognition.recognizer import Recognizer
from phonoprime.recognition.sources import AudioStream
from phonoprime.recognition.transcript import Transcript
from phonoprime.serve.batcher import Batcher
from phonoprime.serve.gate import Gate, Limits, error_response
from phonoprime.serve.openai_api import TranscriptionRequest, events, reply
from phonoprime.text.languages import get_language

PAGE = Path(__file__).parent / "page"
PAGE_POLICY = "default-src 'self'; media-src blob:; img-src data:; frame-ancestors 'none'"


def create_app(recognizer: Recognizer, limits: Limits, vad: bool = True) -> FastAPI:
    batcher, language = Batcher(recognizer), recognizer.language
    model = {
        "id": f"phonoprime-{language.tag}",
        "object": "model",
        "created": int(recognizer.folder.stat().st_mtime),
        "owned_by": "phonoprime",
        "language": language.tag,
        "language_name": language.name,
    }
    recognizer.aligner.read(["a"])  # a missing G2P tool should stop the start, not a request

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        batcher.close()

    # FastAPI's own documentation pages load their scripts from other sites.
    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(Gate, limits=limits)
    app.mount("/page", StaticFiles(directory=PAGE))
    for kind in HTTPException, PhonoprimeError, ValidationError, RequestValidationError, Exception:
        app.add_exception_handler(kind, _explain)

    @app.get("/")
    async def page() -> Response:
        return FileResponse(PAGE / "index.html", headers={"Content-Security-Policy": PAGE_POLICY})

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [model]}

    @app.get("/v1/models/{name}")
    async def one_model(name: str) -> dict[str, Any]:
        if name != model["id"]:
            raise HTTPException(404, f"The model served here is {model['id']}.")
        return model

    @app.post("/v1/audio/transcriptions")
    async def transcriptions(http: Request) -> Response:
        form = await http.form(max_files=1, max_fields=32)
        try:
            response = await run_in_threadpool(
                _transcribe, TranscriptionRequest.of(form), batcher, vad
            )
        except BaseException:
            await form.close()
            raise
        response.background = BackgroundTask(form.close)
        return response

    @app.post("/v1/formats/{name}")
    def convert(name: str, transcript: Transcript, file: str = "recording") -> Response:
        """Lets the page offer every format without transcribing again."""
        return PlainTextResponse(render(transcript, name, Path(Path(file).name)))

    return app


def _transcribe(request: TranscriptionRequest, batcher: Batcher, vad: bool) -> Response:
    recognizer, language = batcher.recognizer, batcher.recognizer.language
    if request.language and get_language(request.language).code != language.code:
        raise PhonoprimeError(f"this model knows only the language {language.tag}.")
    hotwords = Hotwords(split_hotwords(request.prompt), recognizer.aligner)
    audio = AudioStream(request.file.file)
    pieces = cut(audio, vad)
    first = list(islice(pieces, 1))  # so that a file that is not audio still gets its status
    segments = batcher.segments(chain(first, pieces), hotwords)
    if request.stream:
        return StreamingResponse(events(segments, audio, language), media_type="text/event-stream")
    return reply(Transcript.of(list(segments), language, audio.seconds), request, language)


async def _explain(_: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return error_response(error.status_code, error.detail)
        case PhonoprimeError():
            return error_response(400, str(error))
        case ValidationError() | RequestValidationError():
            problem = error.errors()[0]
            param = ".".join(map(str, problem["loc"])) or None
            unknown = problem["type"] == "extra_forbidden"
            cause = "this server does not support it" if unknown else problem["msg"]
            return error_response(400, f"{param}: {cause}" if param else cause, param)
        case _:
            return error_response(500, "The server failed. Its log has the details.")

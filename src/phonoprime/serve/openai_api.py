"""The requests and replies of OpenAI's transcription API."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from starlette.datastructures import FormData, UploadFile
from starlette.responses import JSONResponse, PlainTextResponse, Response

from phonoprime.errors import PhonoprimeError
from phonoprime.recognition.formats import render
from phonoprime.recognition.sources import AudioStream
from phonoprime.recognition.transcript import Segment, Transcript, join_words
from phonoprime.serve.gate import error_body
from phonoprime.text.languages import Language

LIST_FIELD = "timestamp_granularities"


class TranscriptionRequest(BaseModel):
    """An option that could not take effect is refused, unknown ones included."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)

    file: UploadFile
    model: str = ""  # one model is served, whatever name a client is set to ask for
    language: str = ""
    prompt: str = ""  # hotwords
    response_format: Literal["json", "text", "srt", "vtt", "verbose_json"] = "json"
    temperature: Annotated[float, Field(ge=0, le=0)] = 0
    timestamp_granularities: list[Literal["word", "segment"]] = []
    stream: bool = False
    chunking_strategy: Literal["auto"] = "auto"

    @classmethod
    def of(cls, form: FormData) -> Self:
        fields: dict[str, Any] = {}
        for key, value in form.multi_items():
            if key.removesuffix("[]") == LIST_FIELD:
                fields.setdefault(LIST_FIELD, []).append(value)
            else:
                fields[key] = value
        return cls.model_validate(fields)

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if self.timestamp_granularities and self.response_format != "verbose_json":
            raise ValueError("timestamp_granularities needs response_format verbose_json")
        if self.stream and self.response_format not in ("json", "text"):
            raise ValueError("stream needs response_format json or text")
        return self


def reply(transcript: Transcript, request: TranscriptionRequest, language: Language) -> Response:
    match request.response_format:
        case "json":
            return JSONResponse({"text": transcript.text})
        case "verbose_json":
            return JSONResponse(_verbose(transcript, request.timestamp_granularities, language))
        case name:
            return PlainTextResponse(render(transcript, name, Path()))


def events(segments: Iterable[Segment], audio: AudioStream, language: Language) -> Iterator[str]:
    """Server-sent events. `segment` and `transcript` are ours, and carry the times."""
    done: list[Segment] = []
    try:
        for segment in segments:
            delta = join_words(["", segment.text], language) if done else segment.text
            done.append(segment)
            yield _event(
                {"type": "transcript.text.delta", "delta": delta, "segment": asdict(segment)}
            )
    except PhonoprimeError as error:
        yield _event(error_body(400, str(error), "file"))
        return
    transcript = Transcript.of(done, language, audio.seconds)
    yield _event(
        {"type": "transcript.text.done", "text": transcript.text, "transcript": asdict(transcript)}
    )


def _event(content: dict[str, Any]) -> str:
    return f"data: {json.dumps(content)}\n\n"


def _verbose(transcript: Transcript, granularities: Iterable[str], language: Language) -> Any:
    wanted = set(granularities) or {"segment"}
    content: dict[str, Any] = {
        "task": "transcribe",
        "language": language.name.lower(),
        "duration": transcript.duration,
        "text": transcript.text,
    }
    if "segment" in wanted:
        content["segments"] = [_segment(*numbered) for numbered in enumerate(transcript.segments)]
    if "word" in wanted:
        content["words"] = [
            {"word": w.text, "start": w.start, "end": w.end, "probability": w.confidence}
            for segment in transcript.segments
            for w in segment.words
        ]
    return content


def _segment(number: int, segment: Segment) -> dict[str, Any]:
    log_confidences = [math.log(max(word.confidence, 1e-4)) for word in segment.words]
    # Typed clients require Whisper's own fields, so those that have no meaning here are neutral.
    whisper = {
        "seek": 0,
        "tokens": [],
        "temperature": 0,
        "compression_ratio": 1,
        "no_speech_prob": 0,
    }
    return whisper | {
        "id": number,
        "start": segment.start,
        "end": segment.end,
        "text": segment.text,
        "avg_logprob": sum(log_confidences) / len(log_confidences),
        "hit_bound": segment.hit_bound,
    }

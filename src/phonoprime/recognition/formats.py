"""A transcript as text, JSON, subtitles, or a linguist's annotation file."""

import html
import json
import mimetypes
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from phonoprime.errors import unknown_name
from phonoprime.recognition.transcript import Segment, Transcript, Word, join_words
from phonoprime.text.languages import get_language

SUFFIXES = {
    "txt": ".txt",
    "json": ".json",
    "srt": ".srt",
    "vtt": ".vtt",
    "textgrid": ".TextGrid",
    "eaf": ".eaf",
}
CUE_SECONDS = 7.0
CUE_CHARACTERS = {True: 80, False: 32}  # by whether the script has spaces

Span = tuple[int, int, str]  # milliseconds


def format_name(name: str) -> str:
    known = {"text": "txt", "elan": "eaf"}.get(name.lower(), name.lower())
    if known not in SUFFIXES:
        raise unknown_name("format", name, SUFFIXES)
    return known


def render(transcript: Transcript, name: str, audio: Path) -> str:
    """`audio` is what JSON names as its file, and what ELAN links to."""
    match format_name(name):
        case "txt":
            return transcript.text + "\n"
        case "json":
            return json.dumps({"file": str(audio), **asdict(transcript)}, ensure_ascii=False) + "\n"
        case "srt":
            cues = enumerate(_cues(transcript), 1)
            return "".join(f"{n}\n{_times(a, b, ',')}\n{text}\n\n" for n, (a, b, text) in cues)
        case "vtt":
            lines = (
                f"{_times(a, b, '.')}\n{html.escape(t, False)}\n\n" for a, b, t in _cues(transcript)
            )
            return "WEBVTT\n\n" + "".join(lines)
        case "textgrid":
            return _textgrid(transcript)
        case _:
            return _eaf(transcript, audio)


def _cues(transcript: Transcript) -> list[Span]:
    """Segments, cut evenly into pieces short enough to read."""
    language, cues = get_language(transcript.language), []
    for segment in transcript.segments:
        seconds, words = segment.end - segment.start, segment.words
        size = max(seconds / CUE_SECONDS, len(segment.text) / CUE_CHARACTERS[language.spaced])
        step = max(1, -(-len(words) // (int(size) + 1)))
        for part in (words[first : first + step] for first in range(0, len(words), step)):
            text = join_words((word.text for word in part), language)
            cues.append(Segment(part[0].start, part[-1].end, text, part))
    return list(_spans(cues))


def _spans(items: list[Segment] | list[Word]) -> Iterator[Span]:
    """These formats refuse spans that overlap or have no length."""
    end = 0
    for item in items:
        start = max(end, round(item.start * 1000))
        end = max(start + 1, round(item.end * 1000))
        yield start, end, item.text


def _tiers(transcript: Transcript) -> dict[str, list[Span]]:
    words = [word for segment in transcript.segments for word in segment.words]
    return {"transcript": list(_spans(list(transcript.segments))), "words": list(_spans(words))}


def _times(start: int, end: int, decimal_mark: str) -> str:
    return " --> ".join(
        f"{t // 3_600_000:02}:{t // 60_000 % 60:02}:{t // 1000 % 60:02}{decimal_mark}{t % 1000:03}"
        for t in (start, end)
    )


def _textgrid(transcript: Transcript) -> str:
    from praatio import textgrid

    tiers, grid = _tiers(transcript), textgrid.Textgrid()
    end = max(transcript.duration, 0.001, *(t[-1][1] / 1000 for t in tiers.values() if t))
    for name, spans in tiers.items():
        intervals = [(start / 1000, stop / 1000, text) for start, stop, text in spans]
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end))
    return _saved(lambda path: grid.save(path, "long_textgrid", includeBlankSpaces=True))


def _eaf(transcript: Transcript, audio: Path) -> str:
    from pympi import Eaf

    document = Eaf(author="phonoprime")
    document.remove_tier("default")
    link = audio.as_uri() if audio.is_absolute() else f"./{audio.name}"
    kind = mimetypes.guess_type(audio.name)[0] or "unknown"
    document.add_linked_file(link, relpath=f"./{audio.name}", mimetype=kind)
    for name, spans in _tiers(transcript).items():
        document.add_tier(name)
        for span in spans:
            document.add_annotation(name, *span)
    return _saved(document.to_file)


def _saved(save: Callable[[str], object]) -> str:
    """Both libraries write only to a path."""
    with tempfile.TemporaryDirectory() as folder:
        save(str(path := Path(folder) / "annotation"))
        return path.read_text(encoding="utf-8")

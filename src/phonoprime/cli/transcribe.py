import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import phonoprime
from phonoprime.cli import options


def transcribe(
    model: options.Model,
    audio: Annotated[list[Path], Argument(help="Files or folders; - reads standard input.")],
    output_format: Annotated[
        str, Option("--format", help="txt, json, srt, vtt, textgrid or eaf.")
    ] = "txt",
    out: Annotated[Path | None, Option(help="Write one file each into this folder.")] = None,
    hotwords: Annotated[Path | None, Option(help="Names and terms to favour, one a line.")] = None,
    beam: options.Beam = None,
    vad: options.Vad = True,
) -> None:
    """Transcribe recordings of any length."""
    from phonoprime.progress import note, progress
    from phonoprime.recognition.files import STANDARD_INPUT, Outputs, find_recordings
    from phonoprime.recognition.formats import SUFFIXES, format_name, render

    kind, recordings = format_name(output_format), find_recordings(audio)
    several = len(recordings) > 1
    if several and not out and kind not in ("txt", "json"):
        raise phonoprime.PhonoprimeError(
            f"each recording needs its own {kind} file. Give --out DIR."
        )
    outputs = Outputs(out, SUFFIXES[kind]) if out else None
    recognizer = phonoprime.load(model)

    from phonoprime.models.hardware import keep_freed_pages
    from phonoprime.recognition.hotwords import read_hotwords

    keep_freed_pages()
    sources = [sys.stdin.buffer if r.path == STANDARD_INPUT else r.path for r in recordings]
    terms = read_hotwords(hotwords) if hotwords else []
    results = recognizer.transcribe_all(sources, hotwords=terms, beam=beam, vad=vad)
    failures = 0
    with progress("transcribing", len(recordings)) as advance:
        for recording, result in zip(recordings, results, strict=True):
            advance(1)
            if isinstance(result, phonoprime.PhonoprimeError):
                failures += 1
                note(f"error: {result}")
                continue
            for segment in (segment for segment in result.segments if segment.hit_bound):
                note(f"{recording.path}: at {segment.start:.1f} s the text hit its length bound")
            content = render(
                result, kind, recording.path.absolute() if kind == "eaf" else recording.path
            )
            if outputs:
                print(outputs.write(recording, content))
            else:
                label = f"{recording.name}\t" if several and kind == "txt" else ""
                print(label + content, end="", flush=True)
    if failures:
        raise typer.Exit(1)

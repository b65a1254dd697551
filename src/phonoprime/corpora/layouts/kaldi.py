"""A Kaldi data folder: `text` and `wav.scp`, and maybe `utt2spk` and `segments`."""

import re
from collections.abc import Iterator
from pathlib import Path

from phonoprime.corpora.files import AudioFinder, children
from phonoprime.corpora.keyed_lines import KeyedLine, lines_by_key, read_keyed_lines
from phonoprime.corpora.records import from_record
from phonoprime.corpora.utterance import Entry, Problem

NAME = "Kaldi"
# This command only decodes, so its file can be read instead. Others may cut or speed up.
PLAIN_FLAC = re.compile(r"flac(?:\s+-[cds]+)+\s+(\S+\.flac)\s*\|")


def matches(path: Path) -> bool:
    return {"wav.scp", "text"} <= children(path).keys()


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    files, finder = children(path), AudioFinder(path)
    recordings, speakers, segments = (
        lines_by_key(files.get(name)) for name in ("wav.scp", "utt2spk", "segments")
    )
    transcripts = list(read_keyed_lines(files["text"]))
    for key, text, origin in transcripts:
        name, *times = (segments[key].value if key in segments else key).split() or [""]
        if name not in recordings or (segments and len(times) < 2):
            lacking = (
                "wav.scp" if name not in recordings and (times or not segments) else "segments"
            )
            yield Problem("missing audio", origin, f"{lacking} has no entry for it", dropped=True)
        elif isinstance(audio := _audio(recordings[name]), Problem):
            yield audio
        else:
            record = {"id": key, "audio": audio, "text": text} | _span(times)
            record["speaker"] = speakers[key].value if key in speakers else ""
            yield from_record(record, finder, origin)
    transcribed = {line.key for line in transcripts}
    for line in (segments or recordings).values():
        if line.key not in transcribed:
            yield Problem("no transcript", line.origin, f"{line.key} is not in {files['text']}")


def _audio(line: KeyedLine) -> str | Problem:
    if flac := PLAIN_FLAC.fullmatch(line.value):
        return flac[1]
    if line.value.endswith("|"):
        message = "commands are never run; write the audio file's path here (any format will do)"
        return Problem("command in wav.scp", line.origin, message, dropped=True)
    return line.value


def _span(times: list[str]) -> dict[str, str]:
    # An end of -1 means the end of the recording.
    return (
        {"start": times[0], "end": "" if times[1].startswith("-1") else times[1]} if times else {}
    )

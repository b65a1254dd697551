"""lhotse's cuts and supervisions, read without lhotse."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from phonoprime.corpora.files import AudioFinder
from phonoprime.corpora.records import from_record
from phonoprime.corpora.utterance import Entry, Problem, Utterance

Json = dict[str, Any]


def from_cut(cut: Json, finder: AudioFinder, origin: str) -> Iterator[Entry]:
    if not cut["supervisions"]:
        yield Problem("no transcript", origin, "the cut has no supervision")
    for supervision in cut["supervisions"]:
        in_recording = supervision | {"start": cut["start"] + supervision["start"]}
        yield from_supervision(in_recording, cut["recording"], finder, origin)


def from_supervision(supervision: Json, recording: Json, finder: AudioFinder, origin: str) -> Entry:
    channel = supervision.get("channel", 0)
    channels = channel if isinstance(channel, list) else [channel]
    source = {c: s for s in recording["sources"] for c in s["channels"]}[channels[0]]
    altered = any(step["name"] != "Resample" for step in recording.get("transforms") or ())
    if source["type"] != "file" or altered:
        message = "only plain files are read: commands, addresses and transforms are not"
        return Problem("unsupported audio source", origin, message, dropped=True)
    record = {key: supervision.get(key) for key in ("id", "text", "speaker", "start", "duration")}
    entry = from_record(record | {"audio": source["source"]}, finder, origin)
    if isinstance(entry, Utterance) and len(channels) == 1 and len(source["channels"]) > 1:
        return replace(entry, channel=source["channels"].index(channels[0]))
    return entry

"""Check each utterance against its audio, decoding every file once."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace
from pathlib import Path

from phonoprime.corpora.audio import Recording, inspect_recording
from phonoprime.corpora.utterance import Entry, Problem, Utterance
from phonoprime.progress import progress
from phonoprime.storage import write_bytes

CACHE_NAME = "recordings-1.json"
END_TOLERANCE_SECONDS = 0.5  # annotations often overshoot the end of a recording a little


def inspect_recordings(paths: Iterable[Path], cache: Path | None) -> dict[Path, Recording]:
    """Decode the files on all cores, except those that the cache knows by path, size and time."""
    keys = {path: _cache_key(path) for path in paths}
    known = _read_cache(cache / CACHE_NAME) if cache else {}
    new = [path for path, key in keys.items() if key not in known]
    with ThreadPoolExecutor(os.cpu_count()) as pool, progress("Audio", len(new)) as advance:
        for path, recording in zip(new, pool.map(inspect_recording, new), strict=True):
            known[keys[path]] = recording
            advance(1)
    if cache and new:
        _write_cache(cache / CACHE_NAME, known)
    return {path: known[key] for path, key in keys.items()}


def measure(utterances: Iterable[Utterance], recordings: dict[Path, Recording]) -> Iterator[Entry]:
    """Fill in each utterance's length and digest, or say what is wrong with its audio."""
    for utterance in utterances:
        recording = recordings[utterance.audio]
        if fault := _fault(utterance, recording):
            yield Problem(fault[0], utterance.origin, fault[1], dropped=True)
            continue
        end = min(utterance.end or recording.seconds, recording.seconds)
        content = f"{recording.digest} {utterance.start} {utterance.end} {utterance.channel}"
        digest = hashlib.sha256(content.encode()).hexdigest()[:32]
        yield replace(utterance, seconds=end - utterance.start, audio_digest=digest)


def _fault(utterance: Utterance, recording: Recording) -> tuple[str, str] | None:
    audio, start, end = utterance.audio, utterance.start, utterance.end
    if recording.error:
        return "unreadable audio", recording.error
    if not recording.seconds or recording.silent:
        return "empty audio", f"{audio} holds no sound"
    if recording.truncated and (end is None or end > recording.seconds):
        return "truncated audio", f"{audio} breaks off at {recording.seconds:.1f} s; copy it again"
    if end is not None and end <= start:
        return "wrong times", f"it starts at {start:g} s and ends at {end:g} s"
    if start >= recording.seconds or (end or 0) > recording.seconds + END_TOLERANCE_SECONDS:
        return "wrong times", f"it lies past the end of {audio}, at {recording.seconds:.1f} s"
    if utterance.channel is not None and not 0 <= utterance.channel < recording.channels:
        return "missing channel", f"{audio} has no channel {utterance.channel + 1}"
    return None


def _cache_key(path: Path) -> str:
    status = path.stat()
    return f"{path.absolute()} {status.st_size} {status.st_mtime_ns}"


def _read_cache(file: Path) -> dict[str, Recording]:
    try:
        return {key: Recording(*row) for key, row in json.loads(file.read_bytes()).items()}
    except FileNotFoundError, ValueError:
        return {}


def _write_cache(file: Path, recordings: dict[str, Recording]) -> None:
    # Failures are tried again: mending a permission changes neither size nor time.
    rows = {key: astuple(found) for key, found in recordings.items() if not found.error}
    write_bytes(file, json.dumps(rows).encode())

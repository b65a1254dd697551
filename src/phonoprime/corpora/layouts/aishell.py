"""AISHELL-1: one transcript file, and `wav/SPLIT/SPEAKER/ID.wav`."""

from collections.abc import Iterator
from pathlib import Path

from phonoprime.corpora.files import children, split_of_folder, walk
from phonoprime.corpora.keyed_lines import lines_by_key
from phonoprime.corpora.utterance import Entry, Problem, Utterance
from phonoprime.errors import PhonoprimeError

NAME = "AISHELL-1"
TRANSCRIPT = "transcript/aishell_transcript_v0.8.txt"


def matches(path: Path) -> bool:
    return "transcript" in children(path) and (path / TRANSCRIPT).is_file()


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    lines = lines_by_key(path / TRANSCRIPT)
    clips = list(walk(path / "wav", [".wav"]))
    speakers = {clip.parent.name for clip in clips}
    if any(file.name.split(".")[0] not in speakers for file in walk(path / "wav", [".gz"])):
        raise PhonoprimeError(
            f"{path / 'wav'} still holds packed speakers. Unpack them there: "
            'for archive in *.tar.gz; do tar xzf "$archive"; done'
        )
    for clip in clips:
        if line := lines.get(clip.stem):
            speaker, split = clip.parent.name, split_of_folder(clip.parent.parent.name)
            yield Utterance(clip.stem, clip, line.value, speaker, origin=line.origin, split=split)
        else:
            yield Problem("no transcript", str(clip), f"{TRANSCRIPT} does not list it")
    # People keep a part of the audio with the whole transcript file, so this drops nothing.
    present = {clip.stem for clip in clips}
    if absent := [line for line in lines.values() if line.key not in present]:
        message = f"{len(absent):,} transcripts, from this one on, have no file under wav/"
        yield Problem("partial corpus", absent[0].origin, message)

"""Recordings beside their transcripts: text files for clips, annotation files for long ones."""

from collections.abc import Iterator
from pathlib import Path

from phonoprime.corpora import annotations
from phonoprime.corpora.files import AUDIO_SUFFIXES, AudioFinder, fold, split_of_folder, walk
from phonoprime.corpora.utterance import Entry, Problem, Utterance
from phonoprime.errors import PhonoprimeError
from phonoprime.text.files import read_lines

NAME = "audio beside transcripts"
TEXT_SUFFIXES = (".txt", ".lab")


def matches(path: Path) -> bool:
    texts = _texts(path)
    return any(walk(path, annotations.READERS)) or any(
        _key(audio) in texts for audio in walk(path, AUDIO_SUFFIXES)
    )


def read(path: Path, tier: str | None) -> Iterator[Entry]:
    finder = AudioFinder(path if path.is_dir() else path.parent)
    used: dict[str, Path] = {}
    yield from _annotated(path, tier, finder, used)
    texts = _texts(path)
    for audio in sorted(walk(path, AUDIO_SUFFIXES), key=_by_preference):
        if _key(audio) in used:
            continue
        used[_key(audio)] = audio
        if text := texts.get(_key(audio)):
            yield _clip(audio, text, _speaker_folder(audio.parent.relative_to(path)))
        else:
            yield Problem("no transcript", str(audio), "no transcript has this recording's name")
    for key, text in texts.items():
        if key not in used:
            yield Problem("unused file", f"{text}:1", "no recording has this file's name")


def _clip(audio: Path, text: Path, speaker: str) -> Entry:
    try:
        transcript = " ".join(line for _, line in read_lines(text))
    except PhonoprimeError as error:
        return Problem("unreadable transcript", str(audio), str(error), dropped=True)
    return Utterance(audio.stem, audio, transcript, speaker, origin=f"{text}:1")


def _annotated(
    path: Path, tier: str | None, finder: AudioFinder, used: dict[str, Path]
) -> Iterator[Entry]:
    """Read each recording's best annotation file, and enter the recording in `used`."""
    tier_names: set[str] = set()
    order = list(annotations.READERS)
    for file in sorted(walk(path, order), key=lambda file: order.index(file.suffix.lower())):
        document = annotations.READERS[file.suffix.lower()](file)
        audio = _recording_of(file, document.media, finder)
        if (earlier := used.setdefault(_key(audio), file)) != file:
            yield Problem("unused file", f"{file}:1", f"{earlier} transcribes the same recording")
            continue
        tier_names.update(found.name for found in document.tiers)
        yield from annotations.entries(file, document, audio, tier)
    if tier and any(tier_names) and not any(annotations.is_named(n, tier) for n in tier_names):
        names = ", ".join(sorted(tier_names))
        raise PhonoprimeError(f"no file in {path} has a tier {tier!r}. Choose from: {names}.")


def _recording_of(file: Path, media: list[str], finder: AudioFinder) -> Path:
    """Follow the links in the file; failing those, take its namesake (talk.en.srt: talk.mp4)."""
    linked = (file.parent / link for link in media)
    if found := next(filter(Path.is_file, linked), None):
        return found.resolve() if ".." in found.parts else found
    links = (file.parent / Path(link).name for link in media)
    namesakes = (file.with_suffix(".wav"), file.with_name(Path(file.stem).stem + ".wav"))
    candidates = [*links, *namesakes]
    return next(filter(None, map(finder.search, candidates)), candidates[0])


def _texts(path: Path) -> dict[str, Path]:
    # Both clip.txt and clip.wav.txt belong to clip.wav.
    files = walk(path, TEXT_SUFFIXES)
    bare = ((file.with_suffix(""), file) for file in files)
    return {_key(n if n.suffix.lower() in AUDIO_SUFFIXES else file): file for n, file in bare}


def _key(file: Path) -> str:
    return fold(str(file.parent.resolve() / file.stem))


def _by_preference(audio: Path) -> tuple[Path, int]:
    return audio.with_suffix(""), AUDIO_SUFFIXES.index(audio.suffix.lower())


def _speaker_folder(folder: Path) -> str:
    return "/".join(part for part in folder.parts if not split_of_folder(part))

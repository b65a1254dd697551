"""Long recordings with time-aligned annotations: which tiers to read, and how to cut them."""

import itertools
import re
import statistics
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from phonoprime.corpora.annotations.document import Document, Tier
from phonoprime.corpora.annotations.elan import read_elan
from phonoprime.corpora.annotations.subtitles import read_subtitles
from phonoprime.corpora.annotations.textgrid import read_textgrid
from phonoprime.corpora.records import span_id
from phonoprime.corpora.utterance import Entry, Problem, Utterance
from phonoprime.errors import PhonoprimeError

# In order of preference, for a recording that has several.
READERS = {
    ".eaf": read_elan,
    ".textgrid": read_textgrid,
    ".vtt": read_subtitles,
    ".srt": read_subtitles,
}
# The usual names of transcript tiers, the likeliest first. What is left of a name is the speaker.
TRANSCRIPT_TIERS = [
    re.compile(rf"(?<![^\W_])(?:{names})(?![^\W_])", re.IGNORECASE)
    for names in (
        "transcriptions?|transcripts?|utterances?|sentences?|orthography|text|tx|segments?",
        "words?",
    )
]
OTHER_TIERS = re.compile(
    r"transla|gloss|comment|\bnotes?\b|\bphon(e|es|emes?|etic)\b", re.IGNORECASE
)
SILENCE_LABELS = {"sil", "sp", "spn", "<sil>", "<eps>", "<p:>", "<unk>"}
MAX_WORD_SECONDS = 0.6  # a tier whose median interval is shorter holds words, not utterances
MAX_PAUSE_SECONDS = 0.3
MAX_PHRASE_SECONDS = 15.0


def entries(file: Path, document: Document, audio: Path, wanted: str | None) -> Iterator[Entry]:
    tiers = _choose_tiers(file, [tier for tier in document.tiers if tier.intervals], wanted)
    if not tiers:
        yield Problem("no transcript", f"{file}:1", f"it has no text in {wanted or 'any tier'}")
    for tier in tiers:
        spans = []
        for interval in tier.intervals:
            if interval.start is None or interval.end is None:
                origin = f"{file}:{interval.line}"
                yield Problem("wrong times", origin, "it has no valid times", dropped=True)
                continue
            speaker = interval.speaker or _speaker(tier) or audio.stem
            name, origin = span_id(audio, interval.start), f"{file}:{interval.line}"
            spans.append(
                Utterance(
                    name, audio, interval.text, speaker, interval.start, interval.end, origin=origin
                )
            )
        yield from _phrases(spans) if _holds_words(spans) else spans


def is_named(name: str, wanted: str) -> bool:
    """`wanted` is a name, or several names and patterns with commas between, in any case."""
    patterns = (pattern.strip().lower() for pattern in wanted.split(","))
    return name == wanted or any(fnmatchcase(name.lower(), pattern) for pattern in patterns)


def _choose_tiers(file: Path, tiers: list[Tier], wanted: str | None) -> list[Tier]:
    if wanted:
        return [tier for tier in tiers if not tier.name or is_named(tier.name, wanted)]
    likely = [tier for tier in tiers if not OTHER_TIERS.search(tier.name)]
    for pattern in TRANSCRIPT_TIERS:
        named = [tier for tier in likely if pattern.search(tier.name)]
        if named and _one_per_speaker(named):
            return named
    # A tier that others depend on may hold only reference numbers, so it proves nothing.
    by_participant = all(tier.participant and not tier.dependent for tier in likely)
    if not tiers or len(likely) == 1 or (likely and by_participant and _one_per_speaker(likely)):
        return likely
    names = ", ".join(tier.name for tier in tiers)
    raise PhonoprimeError(
        f"{file}: which of these tiers is the transcript: {names}? "
        "Say it with --tier NAME, or --tier NAME,NAME for one tier per speaker."
    )


def _one_per_speaker(tiers: list[Tier]) -> bool:
    speakers = [_speaker(tier) for tier in tiers]
    return len(tiers) == 1 or (all(speakers) and len(set(speakers)) == len(tiers))


def _speaker(tier: Tier) -> str:
    name = tier.name
    for pattern in TRANSCRIPT_TIERS:
        name = pattern.sub("", name)
    return tier.participant or name.strip(" -_@")


def _holds_words(spans: list[Utterance]) -> bool:
    lengths = [(span.end or 0) - span.start for span in spans]
    single = all(len(span.text.split()) == 1 for span in spans)
    touching = sum(a.end == b.start for a, b in itertools.pairwise(spans))
    return single and touching > len(spans) / 3 and statistics.median(lengths) < MAX_WORD_SECONDS


def _phrases(words: list[Utterance]) -> list[Utterance]:
    """Join aligned words up to the next pause: single words teach a recogniser little."""
    phrases: list[Utterance] = []
    for word in (word for word in words if word.text.lower() not in SILENCE_LABELS):
        if (
            phrases
            and word.start - ((last := phrases[-1]).end or 0) <= MAX_PAUSE_SECONDS
            and (word.end or 0) - last.start <= MAX_PHRASE_SECONDS
        ):
            phrases[-1] = replace(last, text=f"{last.text} {word.text}", end=word.end)
        else:
            phrases.append(word)
    return phrases

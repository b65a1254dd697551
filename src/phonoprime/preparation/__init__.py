"""From the user's files to what training reads: checked, split, normalised and pronounced."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from phonoprime.config.data import DataSettings
from phonoprime.corpora.utterance import Problem, Utterance
from phonoprime.errors import PhonoprimeError
from phonoprime.preparation import usable
from phonoprime.preparation.held_out import HeldOutSentences
from phonoprime.preparation.pairs import Pairs
from phonoprime.preparation.recordings import inspect_recordings, measure
from phonoprime.preparation.selection import Selection, select, select_split
from phonoprime.preparation.sentences import TextCollector
from phonoprime.preparation.speech import sift
from phonoprime.preparation.splits import Splits, take_hours
from phonoprime.preparation.summary import SplitSize, Summary, describe_problems
from phonoprime.progress import note
from phonoprime.text.g2p import G2P, load_g2p, note_fallback
from phonoprime.text.languages import Language, get_language
from phonoprime.text.sources import read_sentences

__all__ = ["Prepared", "Problem", "examine", "prepare", "read_split"]

MAX_DROPPED_SHARE = 0.1


@dataclass(frozen=True)
class Prepared:
    """All text is normalised, and all lengths and digests are filled in.

    Train and dev have phonemes. No test utterance is left out for what G2P makes of it.
    """

    language: Language
    g2p_name: str
    train: Sequence[Utterance]
    dev: list[Utterance]
    tests: dict[str, list[Utterance]]
    sentences: Pairs  # unique, and none is in dev or test
    problems: list[Problem]
    summary: Summary
    refusal: str | None  # why training must not start


def prepare(data: DataSettings, seed: int = 0, cache: Path | None = None) -> Prepared:
    """Examine the data, print a summary, and raise if training should not start."""
    prepared = examine(data, seed, cache)
    speech_problems = [p for p in prepared.problems if not p.kind.endswith(" text")]
    for line in (*prepared.summary.lines(), *describe_problems(speech_problems, examples=5)):
        note(line)
    if prepared.refusal:
        raise PhonoprimeError(prepared.refusal)
    if prepared.problems:
        note("`phonoprime check --json` lists every finding.")
    return prepared


def examine(data: DataSettings, seed: int = 0, cache: Path | None = None) -> Prepared:
    """Like `prepare`, but silent, and faulty data gives a `refusal` in place of an error."""
    language = get_language(data.language)
    g2p = load_g2p(language, data.g2p, data.lexicon)
    note_fallback(g2p, language, data.g2p)
    for path in data.text:
        if not path.exists():
            raise PhonoprimeError(f"the text {path} does not exist. Check the path.")
    chosen = select(data, language)
    problems = list(chosen.problems)
    text = TextCollector(language, g2p, HeldOutSentences(chosen.held_out, language), cache)
    text.add(read_sentences(data.text, language, data.max_sentences))
    train, dev, tests = _usable_splits(chosen, g2p, data.max_seconds, cache, problems)
    kept = len(train) + len(dev) + sum(map(len, tests.values()))
    refusal = _speech_refusal(data.speech, train, dev, kept, problems) or _text_refusal(text)
    if data.hours:
        if data.hours > (available := SplitSize.of(train).hours):
            message = f"--hours is {data.hours:g}, but train holds {available:.2f} h; all is used"
            problems.append(Problem("too few hours", str(data.speech), message))
        train = take_hours(train, data.hours, seed)
    splits = {"train": train, "dev": dev, **tests}
    summary = Summary(
        layout=chosen.layout,
        g2p=g2p.name,
        splits={name: SplitSize.of(split) for name, split in splits.items()},
        carved=chosen.carved,
        dropped=sum(problem.dropped for problem in problems),
        sentences=len(text.phonemes),
        text=text.counts,
        unreadable_in_text=dict(text.unreadable.most_common()),
    )
    sentences = list(text.phonemes.items())
    problems += text.problems
    return Prepared(language, g2p.name, train, dev, tests, sentences, problems, summary, refusal)


def read_split(
    path: Path, split: str, language: Language, tier: str | None = None
) -> list[Utterance]:
    """The utterances of one split, or of "all", as `prepare` chooses them; needs no G2P."""
    utterances, problems = select_split(path, split, language, tier)
    recordings = inspect_recordings((utterance.audio for utterance in utterances), None)
    utterances = sift(measure(utterances, recordings), problems)
    for line in describe_problems((p for p in problems if p.dropped), examples=5):
        note(line)
    if not utterances:
        raise PhonoprimeError(f"{path} has no usable {split} utterance. Run `phonoprime check`.")
    return utterances


def _usable_splits(
    chosen: Selection, g2p: G2P, max_seconds: float, cache: Path | None, problems: list[Problem]
) -> tuple[list[Utterance], list[Utterance], Splits]:
    splits = [chosen.train, chosen.dev, *chosen.tests.values()]
    recordings = inspect_recordings((u.audio for split in splits for u in split), cache)
    train, dev, *measured = (sift(measure(split, recordings), problems) for split in splits)
    tests = {name: test for name, test in zip(chosen.tests, measured, strict=True) if test}

    train = sift(usable.without_duplicates(train), problems)
    train = sift(usable.within_length(train, max_seconds), problems)
    train = sift(usable.with_phonemes(train, g2p, cache), problems)
    train = sift(usable.alignable(train), problems)
    dev = sift(usable.within_length(dev, max_seconds), problems)
    dev = sift(usable.with_phonemes(dev, g2p, cache, keep_partial=True), problems)
    problems += usable.overlaps(train, {"dev": dev, **tests})
    return train, dev, tests


def _speech_refusal(
    path: Path, train: list[Utterance], dev: list[Utterance], kept: int, problems: list[Problem]
) -> str | None:
    dropped = [problem for problem in problems if problem.dropped]
    total = kept + len(dropped)
    if len(dropped) > total * MAX_DROPPED_SHARE:
        causes = "\n".join(describe_problems(dropped, examples=1))
        return (
            f"{len(dropped):,} of {total:,} utterances would be dropped, which is more than a "
            f"tenth. Mend or remove them; `phonoprime check --json` lists them all.\n{causes}"
        )
    if not train:
        return (
            f"{path} has no utterance to train on. Add speech; if its name marks it as a test "
            "set and it is none, rename it."
        )
    if not dev:
        return f"{path} leaves no usable dev utterance. Add speech, or name a dev set with --dev."
    return None


def _text_refusal(text: TextCollector) -> str | None:
    if text.phonemes or not text.counts.lost:
        return None
    causes = "\n".join(describe_problems(text.problems, examples=1))
    return f"no sentence of the text is usable. Check --language and --text.\n{causes}"

"""Which utterances play which role, given --speech, --dev and --test."""

from dataclasses import dataclass
from pathlib import Path

from phonoprime.config.data import DataSettings
from phonoprime.corpora.utterance import Problem, Utterance
from phonoprime.errors import PhonoprimeError
from phonoprime.preparation.speech import Speech, read_speech, with_held_out_sets
from phonoprime.preparation.splits import Splits
from phonoprime.progress import note
from phonoprime.text.languages import Language


@dataclass(frozen=True)
class Selection:
    layout: str
    train: list[Utterance]
    dev: list[Utterance]
    tests: Splits
    carved: tuple[str, ...]
    held_out: list[str]  # as written, from every dev and test set, in use or not
    problems: list[Problem]


def select(data: DataSettings, language: Language) -> Selection:
    given = read_speech(data.speech, language, data.tier)
    speech = with_held_out_sets(given, need_dev=not data.dev, need_test=not data.test)
    problems = list(speech.problems)
    held_out = list(speech.held_out_transcripts)

    def other_corpus(path: Path, role: str) -> Splits:
        other = read_speech(path, language, data.tier)
        splits = _in_role(other, role)
        problems.extend(other.problems)
        held_out.extend(other.written[u.id] for split in splits.values() for u in split)
        return splits

    dev = other_corpus(data.dev, "dev")["dev"] if data.dev else speech.splits.get("dev", [])
    tests = {} if data.test else speech.tests
    for path in data.test:
        for name, test in other_corpus(path, "test").items():
            tests[_test_name(path, name, tests)] = test
    carved = tuple(name for name in speech.carved if not (name == "test" and data.test))
    problems = list(dict.fromkeys(problems))  # --dev and --test may name the same corpus
    return Selection(speech.layout, speech.splits["train"], dev, tests, carved, held_out, problems)


def select_split(
    path: Path, split: str, language: Language, tier: str | None
) -> tuple[list[Utterance], list[Problem]]:
    given = read_speech(path, language, tier)
    problems = list(given.problems)
    if split == "all" or not given.everything:
        return given.everything, problems
    speech = given if split in given.splits and split != "train" else with_held_out_sets(given)
    if split in speech.carved:
        note(
            f"{path} gives no {split} set: using the one that training holds out (or --split all)."
        )
    if split in speech.splits:
        return speech.splits[split], problems
    if split == "test" and speech.tests:
        return [utterance for test in speech.tests.values() for utterance in test], problems
    names = ", ".join([*speech.splits, "all"])
    raise PhonoprimeError(f"{path} has no split {split!r}. Choose one of: {names}.")


def _in_role(speech: Speech, role: str) -> Splits:
    """The corpus's own sets for this role, or all of it if it is just one set."""
    own = speech.tests if role == "test" else {"dev": speech.splits.get("dev", [])}
    if any(own.values()):
        return own
    if len(speech.splits) != 1:
        cause = f"; {speech.problems[0]}" if speech.problems else ""
        raise PhonoprimeError(
            f"{speech.path} has no {role} set{cause}. Point --{role} at its table or folder."
        )
    return {role: speech.everything}


def _test_name(path: Path, split: str, taken: Splits) -> str:
    own = path.absolute().name.split(".")[0] if split == "test" else split
    names = (own, f"{path.absolute().parent.name}-{own}", f"{own}-{len(taken) + 1}")
    return next(name for name in names if name not in ("", "train", "dev", *taken))

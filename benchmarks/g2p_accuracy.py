"""Accuracy of the G2P tools: python benchmarks/g2p_accuracy.py REFERENCES [zh ja tt ur]

Prints one JSON line for each language and tool. `error_rate` is the percentage of wrong
polyphones for zh, and of wrong phonemes otherwise; `unreadable` is the percentage of items that
the tool could not read in full.
"""

import argparse
import json
import random
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import regex
from rapidfuzz.distance import Levenshtein

from phonoprime.text.files import read_lines
from phonoprime.text.g2p import Reading, load_g2p
from phonoprime.text.kana import kana_to_phonemes
from phonoprime.text.languages import Language, get_language
from phonoprime.text.normalize import normalize

SAMPLE = 1000
TRAINING_WORDS = 4000

# Symbols that the tools and the references choose differently for one sound.
SAME_SOUND = {
    "ur": {"ɦ": "h", "ʱ": "h", "ʰ": "h", "ɾ": "r", "ʋ": "v", "w": "v", "ɑ": "a", "ʌ": "ə"}
    | {"ɐ": "ə", "ɟ": "dʒ", "c": "tʃ", "ʂ": "ʃ", "ʐ": "z", "g": "ɡ", "χ": "x", "r.": "ɽ"},
    "tt": {"æ": "a", "ɯ": "ɤ", "ɨ": "ɤ", "ə": "ɤ", "œ": "ø", "ɵ": "ø", "q": "k", "ɣ": "ɡ"}
    | {"ʁ": "ɡ", "ɫ": "l", "v": "w", "ɒ": "ɑ", "ɾ": "r", "χ": "x"},
    "ja": {"ɯ": "u", "ä": "a", "ɽ": "r", "ɡ": "g", "dʑ": "J", "ʑ": "J", "tɕ": "ch", "ɕ": "sh"}
    | {"j": "y", "J": "j", "ɸ": "f", "ç": "h", "dz": "z", "ɴ": "n", "ŋ": "n", "ɲ": "ny"},
}

Row = dict[str, object]


def lines(path: Path) -> list[str]:
    return [line for _, line in read_lines(path) if line]


def percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 1)


def mandarin(folder: Path, language: Language) -> Iterator[Row]:
    pairs = list(zip(lines(folder / "cpp-dev.sent"), lines(folder / "cpp-dev.lb"), strict=True))
    sample = random.Random(0).sample(pairs, SAMPLE)
    parts = [[normalize(part, language) for part in text.split("▁")] for text, _ in sample]
    for tool in ("pinyin", "g2pm"):
        g2p = load_g2p(language, tool)
        readings = g2p.convert(["".join(sentence) for sentence in parts])
        wrong = 0
        for (before, polyphone, _), reading, (_, label) in zip(
            parts, readings, sample, strict=True
        ):
            position = sum(character not in reading.unreadable for character in before)
            said = polyphone not in reading.unreadable and reading.phonemes.split()[position]
            wrong += said != label.replace("u:", "v")
        yield row(tool, readings, percent(wrong, len(sample)))


def japanese(folder: Path, language: Language) -> Iterator[Row]:
    items = {}
    for line in lines(folder / "ita.txt"):
        text, kana = line.split(":", 1)[1].rsplit(",", 1)
        items[normalize(text, language)] = [kana_to_phonemes(normalize(kana, language)) or ""]
    yield compare(language, "openjtalk", items, str.split)
    yield compare(language, "espeak", items, lambda said: bare_symbols(said, language))


def by_lexicon(path: Path, language: Language, tools: list[str]) -> Iterator[Row]:
    lexicon = defaultdict(list)
    for word, said in (line.split("\t") for line in lines(path)):
        if len(word) > 1 and word == normalize(word, language) and " " not in word:
            lexicon[word].append(said)
    words = random.Random(0).sample(sorted(lexicon), len(lexicon))
    items = {word: lexicon[word] for word in words[:SAMPLE]}
    with TemporaryDirectory() as folder:
        training = Path(folder, "training.tsv")
        others = words[SAMPLE : SAMPLE + TRAINING_WORDS]
        training.write_text("".join(f"{w}\t{lexicon[w][0]}\n" for w in others), "utf-8")
        for tool in tools:
            source = training if tool == "phonetisaurus" else None
            yield compare(language, tool, items, lambda said: bare_symbols(said, language), source)


def bare_symbols(phonemes: str, language: Language) -> list[str]:
    """Letters without length, diacritics or segmentation, on which notations disagree."""
    text = phonemes.replace(" ", "")
    for symbol, usual in SAME_SOUND[language.code].items():
        text = text.replace(symbol, usual)
    return regex.findall(r"\p{Ll}", unicodedata.normalize("NFD", text))


def compare(
    language: Language,
    tool: str,
    items: dict[str, list[str]],
    units: Callable[[str], list[str]],
    lexicon: Path | None = None,
) -> Row:
    """Score each item against the nearest of its reference pronunciations."""
    readings = load_g2p(language, tool, lexicon).convert(list(items))
    errors = total = 0
    for reading, references in zip(readings, items.values(), strict=True):
        said = units(reading.phonemes)
        distance, length = min(
            (Levenshtein.distance(r, said), len(r)) for r in map(units, references)
        )
        errors, total = errors + distance, total + length
    return row(tool, readings, percent(errors, total))


def row(tool: str, readings: list[Reading], error_rate: float) -> Row:
    unreadable = percent(sum(bool(reading.unreadable) for reading in readings), len(readings))
    return {
        "tool": tool,
        "items": len(readings),
        "error_rate": error_rate,
        "unreadable": unreadable,
    }


def tatar(folder: Path, language: Language) -> Iterator[Row]:
    return by_lexicon(folder / "tatar.dict", language, ["espeak", "phonetisaurus"])


def urdu(folder: Path, language: Language) -> Iterator[Row]:
    return by_lexicon(
        folder / "urdu-wikipron.tsv", language, ["espeak", "epitran", "phonetisaurus"]
    )


def main() -> None:
    benchmarks = {"zh": mandarin, "ja": japanese, "tt": tatar, "ur": urdu}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("references", type=Path)
    parser.add_argument("languages", nargs="*", default=list(benchmarks))
    arguments = parser.parse_args()
    for code in arguments.languages:
        for result in benchmarks[code](arguments.references, get_language(code)):
            print(json.dumps({"language": code} | result), flush=True)


if __name__ == "__main__":
    main()

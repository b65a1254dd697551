"""Cutting raw running text into sentences and clauses."""

from collections.abc import Iterable

import regex

# Those that usually precede a capital; before a small letter no full stop ends a sentence.
ABBREVIATIONS = frozenset(
    """mr mrs ms messrs dr prof st mt ft jr sr rev hon gen col capt lt sgt maj gov sen rep pres
    vs co inc ltd corp bros dept ave fig vol pp cf ca approx mme mlle sra srta dra hr fr nr bzw
    ул им проф акад тов св""".split()  # noqa: SIM905
)

_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}+[\p{Pe}\p{Pf}\"']*\s*")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}'’]*")
_CONTINUATION = regex.compile(r"[\p{Pi}\p{Ps}\p{Pd}\"' ]{0,4}\p{Ll}|[,;:，、]|(?<=[」』])[とっ]")
_UNSPACED_LETTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_CLAUSE_END = regex.compile(r"(?:[;；、،؛—…()（）]|(?<!\d)[,，:：]|[,，:：](?!\d)|\s[-–]\s|--)+")
_WORDLIKE = regex.compile(r"[\p{L}\p{N}]")


def split_sentences(text: str) -> list[str]:
    """Cut a paragraph at sentence ends, but not after initials or abbreviations."""
    ends = [end.end() for end in _SENTENCE_END.finditer(text) if _ends_sentence(text, end)]
    return _with_words(text[a:b] for a, b in zip([0, *ends], [*ends, len(text)], strict=True))


def split_clauses(text: str) -> list[str]:
    """Cut a sentence at commas, colons, dashes and brackets, but not inside a number."""
    return _with_words(_CLAUSE_END.split(text))


def _ends_sentence(text: str, end: regex.Match[str]) -> bool:
    mark, start, stop = end[0], end.start(), end.end()
    if mark != "。" and _CONTINUATION.match(text, stop):
        return False
    if mark[0] not in ".．":
        return mark[0] not in "!?" or mark[-1].isspace() or _beside_unspaced(text, start, stop)
    if not mark[-1].isspace():
        return start > 0 and bool(_UNSPACED_LETTER.match(text, start - 1)) and mark[:2] != ".."
    word = _LAST_WORD.match(text, 0, start)[0]
    initial = len(word) == 1 and word.lower() != word.upper()
    return not (initial or word.lower() in ABBREVIATIONS or text[stop : stop + 1].isdigit())


def _beside_unspaced(text: str, start: int, stop: int) -> bool:
    return bool(_UNSPACED_LETTER.search(text, max(start - 1, 0), stop + 1))


def _with_words(pieces: Iterable[str]) -> list[str]:
    return [piece.strip() for piece in pieces if _WORDLIKE.search(piece)]

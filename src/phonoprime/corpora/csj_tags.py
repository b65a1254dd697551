"""The tags of CSJ's transcripts, resolved as Kaldi's recipe does."""

import re

_EVENT = re.compile(r"<[^<>]*>")
_INNERMOST_TAG = re.compile(r"\((\?|[A-Z]\d?|[笑泣咳]) ?([^()]*)\)")
# What is left of a tag that starts or ends outside the text.
_HALF_TAG = re.compile(r"\((?:\?|[A-Z]\d?|[笑泣咳])? ?|\)")
_NUMBER = re.compile(r"[\d．.，,\s]+")


def resolve_tags(tagged: str) -> str:
    """Keep what was said: one choice of each alternative, and no tag or noise event."""
    text, replaced = _EVENT.sub("", tagged), 1
    while replaced:
        text, replaced = _INNERMOST_TAG.subn(lambda tag: _choose(tag[1], tag[2]), text)
    return _HALF_TAG.sub("", text)


def _choose(tag: str, content: str) -> str:
    if tag == "?":
        return content.split(",")[0]
    first, has_second, second = content.partition(";")
    if not has_second or tag == "B" or (tag == "A" and _NUMBER.fullmatch(second)):
        return first
    return second

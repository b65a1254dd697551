"""What transcribers write about a recording, and nobody said in it."""

import regex

_EVENT = (
    r"(?:laugh|cough|sigh|sniff|(?:chuckl|sneez|breath|paus)e?)(?:s|ing)?|laughter|applause|music"
    r"|(?:\w{1,12}[ _-])?noise|silence|inaudible|unintelligible|indistinct|unclear|crosstalk"
    r"|unk|sil|spn|nsn|x{2,}|\?+"
)
_COMMENT = r"\(\([^()]{0,200}\)\)"
_UNINTELLIGIBLE = r"(?<!\S)(?:x{3,}|\*{3,}|\?{3,})(?!\w)"
# Other brackets stay: they also mark overlapping or doubtful words, which were spoken.
_MARK = regex.compile(rf"{_COMMENT}|(?i:[\[(<{{*] ?(?:{_EVENT}) ?[\])>}}*])|{_UNINTELLIGIBLE}")


def without_marks(transcript: str) -> str:
    """Remove ((comments)), bracketed events such as [laughs] or <unk>, and xxx."""
    return _MARK.sub(" ", transcript)

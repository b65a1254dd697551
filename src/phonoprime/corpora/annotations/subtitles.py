"""SRT and WebVTT subtitles."""

import html
import itertools
import re
from pathlib import Path

from phonoprime.corpora.annotations.document import Document, Interval, Tier
from phonoprime.corpora.records import parse_seconds
from phonoprime.text.files import read_lines

_VOICE = re.compile(r"<v[\w.]* ([^<>]*)>")
# Styling, and sounds that are described but not spoken: [music].
_MARKUP = re.compile(r"</?[\w:.]+(?: [^<>]*)?>|\{\\[^{}]*\}|\[[^\[\]]*\]|[♪♫]")


def read_subtitles(path: Path) -> Document:
    cues = []
    for _, lines in itertools.groupby(read_lines(path), lambda line: not line[1].strip()):
        block = list(lines)
        timed = [index for index, (_, line) in enumerate(block) if "-->" in line]
        for first, following in zip(timed, [*timed[1:], None], strict=False):
            # Cues with no empty line between them: the next cue's number is not text.
            stop = following and following - block[following - 1][1].strip().isdigit()
            cues.append(_cue(*block[first], " ".join(line for _, line in block[first + 1 : stop])))
    return Document([Tier("", [cue for cue in cues if cue.text])])


def _cue(line: int, timing: str, marked_up: str) -> Interval:
    text = html.unescape(_MARKUP.sub("", marked_up)).strip()
    voice = _VOICE.search(marked_up)
    try:
        start, end = map(parse_seconds, timing.replace("-->", " ").split()[:2])
    except ValueError:
        return Interval(None, None, text, line)
    return Interval(start, end, text, line, voice[1] if voice else "")

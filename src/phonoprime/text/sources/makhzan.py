"""Makhzan's XML: the body's text, without the passages marked as another language."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.parsers import expat

from phonoprime.errors import PhonoprimeError
from phonoprime.text.languages import Language
from phonoprime.text.sentences import split_sentences
from phonoprime.text.sources.sentence import Line, Sentence

_INLINE = {"annotation", "a", "b", "em", "i", "span", "strong", "sub", "sup", "u"}


def read_makhzan(path: Path, lines: Iterable[Line], language: Language) -> Iterator[Sentence]:
    document = _Document(path, language)
    try:
        for _, line in lines:
            document.parser.Parse(f"{line}\n")
            yield from document.sentences
            document.sentences.clear()
        document.parser.Parse("", True)
    except expat.ExpatError as error:
        raise PhonoprimeError(
            f"{path}:{error.lineno}: broken XML ({expat.ErrorString(error.code)}). "
            "Repair or remove the file."
        ) from None
    yield from document.sentences


class _Document:
    def __init__(self, path: Path, language: Language) -> None:
        self.sentences: list[Sentence] = []
        self._path, self._language = path, language
        self._wanted = [False]  # for each open element, whether its text counts
        self._verse_depth = 0
        self._text: list[str] = []
        self._first_line = 0
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters
        self.parser.EntityDeclHandler = self._refuse  # entities can expand without bound

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._wanted) == 1 and tag != "document":
            self._refuse()
        own = self._language.code
        foreign = tag == "annotation" and attributes.get("lang", own) != own
        if foreign or tag not in _INLINE:
            self._flush()
        self._wanted.append((self._wanted[-1] or tag == "body") and not foreign)
        self._verse_depth += tag == "verse"

    def _end(self, tag: str) -> None:
        if tag not in _INLINE:
            self._flush()
        self._wanted.pop()
        self._verse_depth -= tag == "verse"

    def _characters(self, text: str) -> None:
        if self._verse_depth and text == "\n":
            self._flush()
        elif self._wanted[-1] and (self._text or text.strip()):
            if not self._text:
                self._first_line = self.parser.CurrentLineNumber
            self._text.append(text)

    def _flush(self) -> None:
        paragraph = " ".join("".join(self._text).split())
        origin = f"{self._path}:{self._first_line}"
        self.sentences += (Sentence(text, None, origin) for text in split_sentences(paragraph))
        self._text.clear()

    def _refuse(self, *_: object) -> None:
        raise PhonoprimeError(
            f"{self._path}:{self.parser.CurrentLineNumber}: the only XML that can be read is "
            "Makhzan's (document/body, no entities). Export the text to a plain .txt file."
        )

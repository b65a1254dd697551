from dataclasses import dataclass

Line = tuple[int, str]  # its number and its text


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str  # as written, not normalised
    phonemes: str | None  # the corpus's own, where it has them
    origin: str  # "file:line"

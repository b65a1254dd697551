"""How much of a language's text cannot be spelled from its sound alone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from phonoprime.text.g2p import G2P
from phonoprime.text.languages import Language

MAX_VOCABULARY = 50_000
EXAMPLES = 5


@dataclass(frozen=True)
class Homophony:
    """Shares are percentages. Unspaced languages are counted by character."""

    unit: str
    vocabulary: int
    vocabulary_share: float  # distinct units that sound like another
    misspelled_share: float  # running units that the commonest spelling of their sound gets wrong
    examples: list[list[str]]


def measure_homophony(sentences: Iterable[str], language: Language, g2p: G2P) -> Homophony | None:
    """Pronounce the commonest units one by one; None if there is none to pronounce."""
    counts: Counter[str] = Counter()
    for sentence in sentences:
        counts.update(sentence.split() if language.spaced else sentence)
    units = [unit for unit, _ in counts.most_common(MAX_VOCABULARY)]
    spellings: dict[str, list[str]] = {}
    for unit, reading in zip(units, g2p.convert(units), strict=True):
        if reading.phonemes and not reading.unreadable:
            spellings.setdefault(reading.phonemes, []).append(unit)
    if not spellings:
        return None
    read = [unit for group in spellings.values() for unit in group]
    groups = [group for group in spellings.values() if len(group) > 1]
    misspelled = sum(counts[unit] for group in groups for unit in group[1:])
    groups.sort(key=lambda group: -counts[group[1]])
    return Homophony(
        unit="words" if language.spaced else "characters",
        vocabulary=len(read),
        vocabulary_share=100 * sum(map(len, groups)) / len(read),
        misspelled_share=100 * misspelled / sum(counts[unit] for unit in read),
        examples=[group[:3] for group in groups[:EXAMPLES]],
    )

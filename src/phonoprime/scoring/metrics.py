"""The units that are scored, and the plain error rate."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from phonoprime.errors import PhonoprimeError

UNIT_NAMES = {"cer": "characters", "wer": "words"}


def units(text: str, metric: str) -> Sequence[str]:
    """The words of the text or, for "cer", its characters. Spaces are never scored."""
    words = text.split()
    return "".join(words) if metric == "cer" else words


def error_rate(references: Sequence[str], hypotheses: Sequence[str], metric: str) -> float:
    """Errors per 100 reference units ("cer" or "wer"), of the texts as they are."""
    errors = total = 0
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        expected = units(reference, metric)
        errors += Levenshtein.distance(expected, units(hypothesis, metric))
        total += len(expected)
    require_units(total, metric)
    return 100 * errors / total


def require_units(total: int, metric: str) -> None:
    name = UNIT_NAMES[metric]
    if not total:
        raise PhonoprimeError(
            f"the references hold no {name}, so there is no error rate. "
            "Give each utterance an id and its text."
        )

"""Score a finished model on a corpus."""

from pathlib import Path

from phonoprime.errors import PhonoprimeError
from phonoprime.models.hardware import keep_freed_pages
from phonoprime.pipeline.systems import get_system
from phonoprime.preparation import read_split
from phonoprime.recognition.recognizer import load
from phonoprime.report import Result, write_html
from phonoprime.scoring import Score, score
from phonoprime.scoring.transcripts import write_transcripts


def evaluate_model(
    model: str,
    speech: Path,
    split: str = "test",
    tier: str | None = None,
    beam: int | None = None,
    report: Path | None = None,
    hypotheses_file: Path | None = None,
) -> Score:
    for path in filter(None, [report, hypotheses_file]):
        if path.is_dir() or not path.parent.is_dir():
            raise PhonoprimeError(f"cannot write {path}. Name a file in a folder that exists.")
    keep_freed_pages()
    recognizer = load(model)
    description, language = recognizer.description, recognizer.language
    utterances = read_split(speech, split, language, tier)
    g2p = recognizer.g2p if description.lexicon else None
    references = {utterance.id: utterance.text for utterance in utterances}
    hypotheses = recognizer.recognize_utterances(utterances, beam)
    if hypotheses_file:
        write_transcripts(hypotheses_file, hypotheses)
    if report:
        decoding = get_system(description.system).decoding(description.output)
        result = Result(
            description.system, decoding, split, description.hours, references, hypotheses
        )
        write_html(report, [result], language, g2p=g2p)
    return score(references, hypotheses, language, g2p=g2p)

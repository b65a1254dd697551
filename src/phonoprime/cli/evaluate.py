import json
from pathlib import Path
from typing import Annotated

from typer import Option

from phonoprime.cli import options


def evaluate(
    model: options.Model,
    speech: Annotated[Path, Option(help="Transcribed speech: a corpus folder or a table.")],
    split: Annotated[str, Option(help="The corpus's split to score, or all.")] = "test",
    tier: options.Tier = None,
    beam: options.Beam = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[Path | None, Option(help="Also write an HTML report here.")] = None,
    hypotheses: Annotated[Path | None, Option(help="Also write the hypotheses here.")] = None,
) -> None:
    """Transcribe a corpus's split, and score it."""
    from phonoprime.pipeline.evaluation import evaluate_model

    score = evaluate_model(model, speech, split, tier, beam, report, hypotheses)
    print(json.dumps(score.as_dict(), ensure_ascii=False) if as_json else score.describe())

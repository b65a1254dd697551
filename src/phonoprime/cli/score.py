import json
from pathlib import Path
from typing import Annotated

import typer


def score(
    references: Annotated[Path, typer.Argument(help="What was said: `id text` lines.")],
    hypotheses: Annotated[
        Path,
        typer.Argument(help="What was heard: `id text` lines, or `transcribe --format json`."),
    ],
    language: Annotated[str, typer.Option(help="Language code, such as zh, ja, tt or en.")],
    normalize: Annotated[
        bool, typer.Option(help="Ignore letter case and punctuation on both sides.")
    ] = True,
    lexicon: Annotated[
        Path | None, typer.Option(help="Your own readings, for the homophone share.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score hypotheses against references: error rate, interval and homophone share."""
    from phonoprime import scoring
    from phonoprime.scoring.transcripts import read_transcripts
    from phonoprime.text.g2p import load_g2p
    from phonoprime.text.languages import get_language

    spoken = get_language(language)
    g2p = load_g2p(spoken, lexicon=lexicon) if lexicon else None
    said, heard = read_transcripts(references), read_transcripts(hypotheses)
    scoring.require_same_ids(said, heard, str(references), str(hypotheses))
    result = scoring.score(said, heard, spoken, normalize, g2p)
    print(json.dumps(result.as_dict(), ensure_ascii=False) if as_json else result.describe())

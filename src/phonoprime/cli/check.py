import json
from pathlib import Path
from typing import Annotated

import typer

from phonoprime.cli import options


def check(
    speech: Annotated[Path, typer.Option(help="A speech corpus: a folder, table or manifest.")],
    language: Annotated[str, typer.Option(help="Language code, such as zh, ja, tt or en.")],
    text: options.Text = None,
    dev: options.Dev = None,
    tier: options.Tier = None,
    g2p: options.G2p = None,
    lexicon: options.Lexicon = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Report what is in the data and what is wrong with it. Fails only if training would."""
    from phonoprime.config.data import DataSettings
    from phonoprime.errors import PhonoprimeError
    from phonoprime.preparation.survey import survey

    data = DataSettings(
        speech=speech,
        language=language,
        text=tuple(text or ()),
        dev=dev,
        tier=tier,
        g2p=g2p or "auto",
        lexicon=lexicon,
    )
    found = survey(data)
    print(json.dumps(found.as_dict(), ensure_ascii=False) if as_json else found.describe())
    if found.prepared.refusal:
        raise PhonoprimeError(f"training would not start: {found.prepared.refusal}")

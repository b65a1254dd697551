from pathlib import Path
from typing import Annotated

from typer import Option

import phonoprime
from phonoprime.cli import options


def adapt(
    model: options.Model,
    text: Annotated[list[Path], Option(help="The new domain's text. Repeatable.")],
    out: options.Out,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Teach a model new words from text alone, and leave the result in OUT/model."""
    print(phonoprime.adapt(model, text=text, out=out, seed=seed).model)

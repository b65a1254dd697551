"""Flags that several commands share."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Model = Annotated[str, Argument(help="A model folder (RUN/model), or its Hugging Face Hub name.")]
Beam = Annotated[int | None, Option(help="Beam width; the model's own by default.")]
Vad = Annotated[bool, Option(help="Cut by detected speech, or by loudness alone (for song).")]
Out = Annotated[Path, Option(help="The run's folder. The same command resumes it.")]
Speech = Annotated[Path | None, Option(help="Transcribed speech: a corpus folder or a table.")]
Text = Annotated[list[Path] | None, Option(help="Plain text, a file or a folder. Repeatable.")]
Language = Annotated[str | None, Option(help="The language's code, such as zh, en or tt.")]
Preset = Annotated[
    str | None, Option(help="auto (the default), cpu, gpu, gpu-lora, paper or tiny.")
]
ConfigFile = Annotated[Path | None, Option(help="A TOML file of settings. Flags win over it.")]
Set = Annotated[list[str] | None, Option("--set", help="One setting, as key=value. Repeatable.")]
Dev = Annotated[Path | None, Option(help="Dev speech, in place of the corpus's own.")]
Test = Annotated[list[Path] | None, Option(help="Test speech, kept out of training. Repeatable.")]
Hours = Annotated[float | None, Option(help="Train on a seeded subset of this many hours.")]
Seed = Annotated[int | None, Option(help="Decides the subset, the batches and the first weights.")]
Devices = Annotated[int | None, Option(help="Train on this many GPUs, or CPU processes.")]
Tier = Annotated[str | None, Option(help="The ELAN or TextGrid tier that holds the transcript.")]
G2p = Annotated[str | None, Option(help="The G2P tool; the language's best by default.")]
Lexicon = Annotated[Path | None, Option(help="A lexicon or a letter table for G2P.")]


def print_once(result: object) -> None:
    """Under torchrun every process has the result."""
    if os.environ.get("RANK", "0") == "0":
        print(result)


def job_options(flags: dict[str, Any]) -> dict[str, Any]:
    """A training command's flags, as the library's keyword arguments."""
    from phonoprime.config.load import parse_assignment

    given = {name: value for name, value in flags.items() if value not in (None, [], ())}
    return given | {"settings": dict(map(parse_assignment, flags["settings"] or []))}

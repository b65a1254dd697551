from typing import Annotated

import typer

import phonoprime
from phonoprime.cli import options


def train(
    context: typer.Context,
    out: options.Out,
    speech: options.Speech = None,
    text: options.Text = None,
    language: options.Language = None,
    system: Annotated[
        str | None, typer.Option(help="bridge by default; see docs/systems.md.")
    ] = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    settings: options.Set = None,
    dev: options.Dev = None,
    test: options.Test = None,
    hours: options.Hours = None,
    seed: options.Seed = None,
    devices: options.Devices = None,
    tier: options.Tier = None,
    g2p: options.G2p = None,
    lexicon: options.Lexicon = None,
) -> None:
    """Train a recogniser, and leave it in OUT/model."""
    arguments = options.job_options(context.params)
    options.print_once(phonoprime.train(**arguments).model)

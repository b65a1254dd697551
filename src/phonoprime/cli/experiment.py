from typing import Annotated

import typer

import phonoprime
from phonoprime.cli import options


def experiment(
    context: typer.Context,
    out: options.Out,
    speech: options.Speech = None,
    text: options.Text = None,
    language: options.Language = None,
    systems: Annotated[
        str, typer.Option("--systems", "--system", help="all, or names joined by commas.")
    ] = "all",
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
    """Train and score several systems, and write their tables and a report into OUT."""
    arguments = options.job_options(context.params)
    options.print_once(phonoprime.experiment(**arguments))

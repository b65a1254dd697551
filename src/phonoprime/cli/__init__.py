"""The `phonoprime` command. Commands import their work lazily, so that `--help` is instant."""

import sys

import typer

from phonoprime.cli import demo, evaluate, experiment, g2p, score, train
from phonoprime.errors import PhonoprimeError

app = typer.Typer(
    help="Train a speech recogniser from a few hours of speech and plenty of plain text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in [
    train.train,
    experiment.experiment,
    evaluate.evaluate,
    score.score,
    g2p.g2p,
    demo.demo,
]:
    app.command()(command)


def main() -> None:
    try:
        app()
    except (PhonoprimeError, OSError) as error:
        sys.exit(f"error: {error}")

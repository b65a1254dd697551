"""The `phonoprime` command. Commands import their work lazily, so that `--help` is instant."""

import sys

import typer

from phonoprime.errors import PhonoprimeError

app = typer.Typer(
    help="Train a speech recogniser from a few hours of speech and plenty of plain text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app()
    except (PhonoprimeError, OSError) as error:
        sys.exit(f"error: {error}")

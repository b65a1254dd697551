"""The `phonoprime` command. Commands import their work lazily, so that `--help` is instant."""

import errno
import io
import sys

import typer

from phonoprime.cli.adapt import adapt
from phonoprime.cli.check import check
from phonoprime.cli.demo import demo
from phonoprime.cli.evaluate import evaluate
from phonoprime.cli.experiment import experiment
from phonoprime.cli.g2p import g2p
from phonoprime.cli.score import score
from phonoprime.cli.serve import serve
from phonoprime.cli.train import train
from phonoprime.cli.transcribe import transcribe
from phonoprime.errors import PhonoprimeError

app = typer.Typer(
    help="Train a speech recogniser from a few hours of speech and plenty of plain text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in demo, check, train, experiment, adapt, transcribe, evaluate, score, g2p, serve:
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Transcripts are in any script, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="phonoprime")
    except PhonoprimeError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        remedy = "Free some space and run the same command again" if full else "Check the path"
        sys.exit(f"error: {error}. {remedy}.")

"""Call the command in this process, which saves each test an import of torch."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

from phonoprime.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def phonoprime_command(*arguments, stdin=b""):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with (
        patch.object(sys, "argv", ["phonoprime", *map(str, arguments)]),
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
    message = code if isinstance(code, str) else ""
    printed = out.buffer.getvalue().decode()
    return Outcome(1 if message else code or 0, printed, err.getvalue() + message)

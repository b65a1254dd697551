"""Progress bars and notes, always on standard error so that results can be piped."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

SECONDS_BETWEEN_LOG_LINES = 60

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(message: str) -> None:
    console.print(message)


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar; in a log file the bar is one line a minute."""
    if not console.is_terminal:
        yield _log_lines(label, total, done)
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    # Redirected output would follow the bar to standard error, even when it is piped elsewhere.
    options: dict[str, Any] = {"transient": True, "redirect_stdout": sys.stdout.isatty()}
    with Progress(*columns, TimeRemainingColumn(), console=console, **options) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda amount: bar.advance(task, amount)


def _log_lines(label: str, total: int, done: int) -> Callable[[int], None]:
    started = last_line = time.monotonic()
    done_at_start = done

    def advance(amount: int) -> None:
        nonlocal done, last_line
        done += amount
        now = time.monotonic()
        if now - last_line >= SECONDS_BETWEEN_LOG_LINES and done > done_at_start:
            last_line = now
            remaining = (now - started) / (done - done_at_start) * (total - done)
            note(f"{label}: {done}/{total}, {timedelta(seconds=round(remaining))} remaining")

    return advance

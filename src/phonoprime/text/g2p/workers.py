"""One tool on all cores.

Workers are fresh interpreters on pipes. multiprocessing would either fork a process that holds
torch's threads or run the user's unguarded script again, and its workers outlive `kill -9`.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Any

from phonoprime.errors import PhonoprimeError
from phonoprime.text.g2p.tool import Reading, Tool

MIN_PIECES = 5_000  # fewer are read before a worker has started
MIN_PIECES_PER_WORKER = 500

_WORKER = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Workers(ExitStack):
    """Starts its processes on the first large job, and ends them on exit."""

    def __init__(self, tool: Tool) -> None:
        super().__init__()
        self._tool = tool
        self._processes: list[Any] = []

    def read_all(self, pieces: Sequence[str]) -> list[Reading]:
        count = min(_cores(), len(pieces) // MIN_PIECES_PER_WORKER)
        if not self._tool.parallel or count < 2 or len(pieces) < MIN_PIECES:
            return self._tool.read_all(pieces)
        try:
            return self._share(pieces, count)
        except EOFError, BrokenPipeError, pickle.UnpicklingError:
            raise PhonoprimeError(
                "a G2P worker stopped, perhaps for lack of memory. Run the command again, on "
                "fewer cores if need be (taskset -c 0,1 ...)."
            ) from None

    def _share(self, pieces: Sequence[str], count: int) -> list[Reading]:
        while len(self._processes) < count:
            self._processes.append(self._start())
        size = -(-len(pieces) // count)
        for index, process in enumerate(self._processes[:count]):
            _send(process.stdin, pieces[index * size : (index + 1) * size])
        answers = [pickle.load(process.stdout) for process in self._processes[:count]]
        for answer in answers:
            if isinstance(answer, PhonoprimeError):
                raise answer
        return list(chain.from_iterable(answers))

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [sys.executable, "-c", _WORKER, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self.callback(process.communicate)
        self.callback(process.kill)
        _send(process.stdin, self._tool)
        return process


def serve() -> None:
    """A worker's life: load the tool, then answer each batch until the parent is gone."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that a tool prints may land among the answers
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), answers:
        tool = pickle.load(sys.stdin.buffer)
        while True:
            try:
                _send(answers, tool.read_all(pickle.load(sys.stdin.buffer)))
            except PhonoprimeError as error:
                _send(answers, error)


def _send(pipe: Any, message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

"""One thread runs the model, on the pieces of all requests together."""

import queue
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import islice

from phonoprime.recognition.cutting import Piece, stitch
from phonoprime.recognition.hotwords import Hotwords
from phonoprime.recognition.recognizer import PIECES_IN_MEMORY, Recognizer
from phonoprime.recognition.transcript import Segment

# Few enough that a long recording lets short ones in between, and its text arrives steadily.
PIECES_PER_TURN = 4

Order = tuple[Piece, Hotwords, Future[Segment]]


class Batcher:
    def __init__(self, recognizer: Recognizer) -> None:
        self.recognizer = recognizer
        self.orders: queue.SimpleQueue[list[Order] | None] = queue.SimpleQueue()
        self.worker = threading.Thread(target=self._work, daemon=True)
        self.worker.start()

    def segments(self, pieces: Iterable[Piece], hotwords: Hotwords) -> Iterator[Segment]:
        return stitch(self._results(iter(pieces), hotwords), self.recognizer.language)

    def close(self) -> None:
        self.orders.put(None)
        self.worker.join()

    def _results(
        self, pieces: Iterator[Piece], hotwords: Hotwords
    ) -> Iterator[tuple[Piece, Segment]]:
        while turn := [(p, hotwords, Future[Segment]()) for p in islice(pieces, PIECES_PER_TURN)]:
            self.orders.put(turn)
            yield from ((piece, future.result()) for piece, _, future in turn)

    def _work(self) -> None:
        while (turn := self.orders.get()) is not None:
            batch = list(turn)
            while len(batch) < PIECES_IN_MEMORY and not self.orders.empty():
                if (turn := self.orders.get()) is None:
                    self.orders.put(None)
                    break
                batch += turn
            self._fulfil(batch)

    def _fulfil(self, batch: list[Order]) -> None:
        try:
            segments = self.recognizer.recognize([order[:2] for order in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0][2].set_exception(error)
                return
            for order in batch:  # one request's fault must not fail the others
                self._fulfil([order])
            return
        for (_, _, future), segment in zip(batch, segments, strict=True):
            future.set_result(segment)

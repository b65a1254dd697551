"""The one place where bytes become text."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from phonoprime.errors import PhonoprimeError

MAX_LINE_CHARACTERS = 1_000_000
MAX_FILE_BYTES = 8 * 2**30
# Real text shrinks less than tenfold; a small file may unpack to the floor whatever its ratio.
MAX_GZIP_RATIO = 100
GZIP_FLOOR_BYTES = 8 * 2**20

# Undecodable bytes arrive as surrogates; NULs mean UTF-16 or a binary file.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def bare_suffix(path: Path) -> str:
    """The lower-case suffix, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_lines(path: Path, encoding: str = "utf-8-sig") -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and its text without the ending. Unpacks `.gz` files."""
    try:
        size = path.stat().st_size
        if size > MAX_FILE_BYTES:
            raise PhonoprimeError(
                f"{path} is larger than {MAX_FILE_BYTES // 2**30} GiB. Split it into smaller files."
            )
        packed = path.suffix.lower() == ".gz"
        limit = min(MAX_FILE_BYTES, max(GZIP_FLOOR_BYTES, size * MAX_GZIP_RATIO))
        with io.BufferedReader(_Unpacked(path, limit)) if packed else path.open("rb") as stream:
            yield from decode_lines(stream, str(path), encoding)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise PhonoprimeError(
            f"{path} is not a whole gzip file ({error}). Pack it again."
        ) from None
    except OSError as error:
        raise PhonoprimeError(f"cannot read {path}: {error.strerror}. Check the path.") from None


def decode_lines(
    stream: IO[bytes], name: str, encoding: str = "utf-8-sig"
) -> Iterator[tuple[int, str]]:
    """Like `read_lines`, for an open stream that errors call `name`. Closes the stream."""
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
            line = line.removesuffix("\n")
            if _NOT_TEXT.search(line):
                wanted = encoding.removesuffix("-sig").upper()
                raise PhonoprimeError(
                    f"{name}:{number}: not {wanted} text. Save it as {wanted}, or convert it with "
                    f"`iconv -f ENCODING -t {wanted}`, where ENCODING is the present one "
                    "(such as UTF-16, GB18030, SHIFT_JIS or CP1251)."
                )
            if len(line) > MAX_LINE_CHARACTERS:
                raise PhonoprimeError(
                    f"{name}:{number}: the line is longer than {MAX_LINE_CHARACTERS:,} "
                    "characters. Break it into shorter lines."
                )
            yield number, line


class _Unpacked(io.RawIOBase):
    """A gzip file's content, refused once it passes `limit` bytes."""

    def __init__(self, path: Path, limit: int) -> None:
        self._path, self._limit, self._file = path, limit, gzip.GzipFile(path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count = self._file.readinto(buffer)
        if self._file.tell() > self._limit:
            raise PhonoprimeError(
                f"{self._path} unpacks to more than {self._limit // 2**20:,} MiB, the limit for "
                "a gzip file of its size. If it really is text, unpack it with gunzip first."
            )
        return count

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()

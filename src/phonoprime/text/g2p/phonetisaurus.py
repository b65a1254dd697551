"""Phonetisaurus, from a model or trained on a lexicon."""

import hashlib
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from phonoprime.errors import PhonoprimeError
from phonoprime.extras import import_extra
from phonoprime.progress import note
from phonoprime.text.files import read_lines
from phonoprime.text.g2p.tool import MAX_WORD_CHARACTERS, Reading, Tool
from phonoprime.text.languages import Language

NGRAM_ORDER = 8

_UNKNOWN_SYMBOL = re.compile(r"Symbol: '(.)' not found")
_RESERVED = re.compile(r"[_|}]")  # its alignments are written with these


class Phonetisaurus(Tool):
    packages = ("phonetisaurus",)

    def __init__(self, language: Language, source: Path | Mapping[str, str]) -> None:
        """`source` is a model file, or the entries to train one on when it is first needed."""
        super().__init__(language)
        self._source = source
        paths = import_extra("phonetisaurus", "phonetisaurus").guess_environment()
        self._environment = os.environ | paths
        if isinstance(source, Path) and not source.is_file():
            raise PhonoprimeError(f"there is no Phonetisaurus model at {source}. Check the path.")

    def identity(self) -> str:
        source = self._source
        content = source.read_bytes() if isinstance(source, Path) else repr(source).encode()
        return super().identity() + hashlib.sha256(content).hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.language, self._model)

    def read_all(self, pieces: Sequence[str]) -> list[Reading]:
        words = "".join(f"{piece}\n" for piece in pieces if len(piece) <= MAX_WORD_CHARACTERS)
        done = self._run(
            "phonetisaurus-g2pfst", f"--model={self._model}", "--wordlist=/dev/stdin", text=words
        )
        # It omits the words that it cannot say, and skips letters that it never saw.
        rows = (line.split("\t") for line in done.stdout.splitlines())
        said = {row[0]: " ".join(row[-1].split()) for row in rows}
        unknown = set(_UNKNOWN_SYMBOL.findall(done.stderr))
        readings = []
        for piece in pieces:
            unreadable = "".join(letter for letter in piece if letter in unknown)
            phonemes = "" if unreadable else said.get(piece, "")
            readings.append(Reading(phonemes, "" if phonemes else unreadable or piece))
        return readings

    @cached_property
    def _model(self) -> Path:
        if isinstance(self._source, Path):
            return self._source
        note(f"Training Phonetisaurus on {len(self._source):,} words")
        self._folder = TemporaryDirectory()
        entries, aligned, ngrams, model = (
            Path(self._folder.name, name) for name in ("entries", "aligned", "ngrams", "model.fst")
        )
        lines = (f"{word}\t{said}\n" for word, said in self._source.items() if said)
        entries.write_text("".join(line for line in lines if not _RESERVED.search(line)), "utf-8")
        self._run(
            "phonetisaurus-align", f"--input={entries}", f"--ofile={aligned}", "--seq1_del=false"
        )
        # The estimator crashes on an order that no aligned word is long enough for.
        longest = max((len(line.split()) for _, line in read_lines(aligned)), default=1)
        order = str(min(NGRAM_ORDER, longest))
        self._run("estimate-ngram", "-o", order, "-t", str(aligned), "-wl", str(ngrams))
        self._run("phonetisaurus-arpa2wfst", f"--lm={ngrams}", f"--ofile={model}")
        return model

    def _run(self, *command: str, text: str = "") -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            command,
            input=text,
            env=self._environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise PhonoprimeError(
                f"{command[0]} failed ({done.stderr.strip()[-200:] or done.returncode}). Give a "
                "whole Phonetisaurus .fst model, or a lexicon of a few hundred words or more."
            )
        return done

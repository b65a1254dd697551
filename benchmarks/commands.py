"""The commands from a cold start, and the report, on an input and on one ten times as large."""

import random
import re
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import Inputs, Result, run_command
from phonoprime.report import Result as Row
from phonoprime.report import write_results
from phonoprime.text.languages import get_language

WRONG_SHARE = 0.1


class Sentences:
    """Distinct sentences of two real clauses, and hypotheses with a tenth of them wrong."""

    def __init__(self, text: Path) -> None:
        self.chooser = random.Random(0)
        self.clauses = re.findall(r"[一-鿿]{5,10}", text.read_text(encoding="utf-8"))

    def references(self, count: int) -> dict[str, str]:
        return {f"u{n}": "".join(self.chooser.sample(self.clauses, 2)) for n in range(count)}

    def hypotheses(self, references: dict[str, str]) -> dict[str, str]:
        def heard(character: str) -> str:
            wrong = self.chooser.random() < WRONG_SHARE
            return self.chooser.choice(self.clauses)[0] if wrong else character

        return {key: "".join(map(heard, text)) for key, text in references.items()}


def _write(path: Path, lines: Iterator[str]) -> Path:
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def commands(inputs: Inputs) -> Iterator[Result]:
    corpus, folder = inputs.corpus("mandarin"), inputs.scratch
    sentences, clip = Sentences(corpus / "text.txt"), min((corpus / "clips").iterdir())
    for command in ["--help"], ["transcribe", inputs.model, clip]:
        runs = sorted((run_command(*command) for _ in range(3)), key=lambda run: run["seconds"])
        yield {"name": command[0], **runs[1]}
    for count in 10_000, 100_000:
        text = _write(folder / "text.txt", iter(sentences.references(count).values()))
        yield {"name": "g2p", "sentences": count, **run_command("g2p", "--language", "zh", text)}
    for count in 100_000, 1_000_000:
        references = sentences.references(count)
        sides = {"said.txt": references, "heard.txt": sentences.hypotheses(references)}
        files = [_write(folder / name, map(" ".join, side.items())) for name, side in sides.items()]
        yield {"name": "score", "lines": count, **run_command("score", *files, "--language", "zh")}
    for count in 10_000, 100_000:
        said = sentences.references(count)
        rows = [Row(name, "g", "test", 4, said, sentences.hypotheses(said)) for name in "ab"]
        started = time.perf_counter()
        write_results(folder, rows, get_language("zh"))
        seconds = round(time.perf_counter() - started, 2)
        yield {"name": "report", "utterances": count, "systems": len(rows), "seconds": seconds}

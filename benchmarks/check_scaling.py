"""The time and memory of `check` on the Mandarin corpus with its text, and on ten times both."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import Inputs, Result, run_command

COPIES = 10
MARKS = "甲乙丙丁戊己庚辛壬癸"  # so that copies of a line are not dropped as repeats


def enlarge(corpus: Path, folder: Path) -> None:
    (folder / "clips").mkdir(parents=True)
    for split in "train", "dev", "test":
        header, *rows = (corpus / f"{split}.tsv").read_text(encoding="utf-8").splitlines()
        lines = [header]
        for copy in range(COPIES):
            for speaker, clip, *rest in (row.split("\t") for row in rows):
                (folder / "clips" / f"{copy}-{clip}").symlink_to(corpus / "clips" / clip)
                lines.append("\t".join([f"{copy}-{speaker}", f"{copy}-{clip}", *rest]))
        (folder / f"{split}.tsv").write_text("\n".join(lines), encoding="utf-8")
    text = (corpus / "text.txt").read_text(encoding="utf-8").splitlines()
    marked = (mark + line for mark in MARKS[:COPIES] for line in text)
    (folder / "text.txt").write_text("\n".join(marked), encoding="utf-8")


def check_scaling(inputs: Inputs) -> Iterator[Result]:
    corpus, larger = inputs.corpus("mandarin"), inputs.scratch / "larger"
    enlarge(corpus, larger)
    once, tenfold = (
        run_command("check", "--speech", folder, "--text", folder / "text.txt", "--language", "zh")
        for folder in (corpus, larger)
    )
    ratio = round(tenfold["seconds"] / once["seconds"], 1)
    yield {"once": once, "ten_times": tenfold, "ratio": ratio}

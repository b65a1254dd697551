"""The time and memory of `check` on a Common Voice corpus with its text, and on ten times both.

python benchmarks/check_scaling.py CORPUS LANGUAGE
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COPIES = 10
MARKS = "甲乙丙丁戊己庚辛壬癸"  # so that copies of a line are not dropped as repeats


def enlarge(corpus: Path, folder: Path) -> None:
    (folder / "clips").mkdir()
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


def check(corpus: Path, language: str) -> dict[str, float]:
    data = ["--speech", str(corpus), "--text", str(corpus / "text.txt"), "--language", language]
    started = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-m", "phonoprime", "check", *data], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("check failed")
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "peak_mb": round(usage.ru_maxrss / 1000),
    }


if __name__ == "__main__":
    corpus, language = Path(sys.argv[1]).resolve(), sys.argv[2]
    with tempfile.TemporaryDirectory() as folder:
        enlarge(corpus, Path(folder))
        once, tenfold = check(corpus, language), check(Path(folder), language)
    ratio = round(tenfold["seconds"] / once["seconds"], 1)
    print(json.dumps({"name": "check-scaling", "once": once, "ten_times": tenfold, "ratio": ratio}))

"""What the benchmarks run on."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

Result = dict[str, object]


@dataclass(frozen=True)
class Inputs:
    data: Path
    model_folder: Path
    scratch: Path
    encoder: str = "facebook/wav2vec2-base-960h"
    llm: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    paper_size: bool = False

    def corpus(self, name: str) -> Path:
        if not (self.data / name).is_dir():
            sys.exit(f"error: {self.data} has no {name} corpus. See --data in ./run bench --help.")
        return self.data / name

    @property
    def model(self) -> str:
        if not self.model_folder.is_dir():
            sys.exit(f"error: {self.model_folder} is not a folder. Give --model a trained model.")
        return str(self.model_folder)


def run_command(*arguments: object) -> dict[str, float]:
    """The time and peak memory of one phonoprime command, in a new process."""
    command = [sys.executable, "-m", "phonoprime", *map(str, arguments)]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"error: {arguments[0]} failed")
    seconds = time.perf_counter() - started
    return {"seconds": round(seconds, 2), "peak_mb": round(usage.ru_maxrss / 1000)}

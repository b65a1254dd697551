"""./run bench [NAME]...: one JSON line for each result."""

import argparse
import json
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.inputs import Inputs

ROOT = Path(__file__).parent.parent
COMPARISONS = {
    "train-finetune": "speed.training:finetune",
    "train-s2p": "speed.training:s2p",
    "train-p2g": "speed.training:p2g",
    "decode-single": "speed.decoding:single",
    "decode-batch": "speed.decoding:batch",
    "faster-whisper": "speed.whisper:files_to_text",
}
BENCHMARKS = COMPARISONS | {
    "paper": "paper_size:on_gpu",
    "paper-lora-step": "paper_size:lora_step",
    "commands": "commands:commands",
    "planning": "planning:planning",
    "check-scaling": "check_scaling:check_scaling",
    "long-accuracy": "long_audio:accuracy",
    "long-memory": "long_audio:memory",
    "serving": "serving:serving",
    "whisper-small": "whisper_small:accuracy",
    "new-words": "new_words:new_words",
}


def main() -> None:
    parser = argparse.ArgumentParser("./run bench")
    parser.add_argument(
        "names", nargs="*", help=f"{', '.join(BENCHMARKS)}; by default the first six"
    )
    data = os.environ.get("PHONOPRIME_TEST_DATA", ROOT.parent / "shared" / "data")
    about_data = (
        "a folder of Common Voice corpora with a text.txt each: english, mandarin, japanese"
    )
    parser.add_argument("--data", type=Path, default=data, help=about_data)
    parser.add_argument("--model", type=Path, default="runs/mandarin/model", help="a trained model")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no {min(unknown)}. Choose from {', '.join(BENCHMARKS)}")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs(arguments.data.resolve(), arguments.model.resolve(), Path(scratch))
        for name in arguments.names or COMPARISONS:
            if name == "faster-whisper" and not arguments.names and not arguments.model.is_dir():
                print(f"{name} is left out: it needs a Mandarin --model.", file=sys.stderr)
                continue
            module, _, function = BENCHMARKS[name].partition(":")
            for result in getattr(import_module(f"benchmarks.{module}"), function)(inputs):
                print(json.dumps({"name": name} | result, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()

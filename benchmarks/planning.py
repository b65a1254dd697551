"""The memory of preparing, planning and batching 1,000 hours and two million sentences.

The hours are five-second segments of one recording, so that the manifest has its real size and
the disk stays small. The sentences are pairs of clauses from the Mandarin text.
"""

import json
import multiprocessing
import random
import re
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import soundfile

from benchmarks.inputs import Inputs, Result
from phonoprime.config.load import load_config
from phonoprime.pipeline.materials import Materials
from phonoprime.training.schedule import BatchOrder
from phonoprime.training.text_tasks import P2gTask, Text

HOURS, CLIP_SECONDS, SENTENCES, RATE = 1000, 5, 2_000_000, 16_000


def _write_corpus(folder: Path, text: Path) -> None:
    chooser, content = random.Random(0), text.read_text(encoding="utf-8")
    clauses = re.findall(r"(?<![一-鿿])[一-鿿]{6,12}(?![一-鿿])", content)
    count = HOURS * 3600 // CLIP_SECONDS
    noise = np.random.default_rng(0).normal(0, 0.1, (count // 1000 + 2 * CLIP_SECONDS) * RATE)
    soundfile.write(audio := folder / "tape.wav", noise, RATE)
    with (folder / "manifest.jsonl").open("w") as manifest:
        for number in range(count):
            span = {"offset": number / 1000, "duration": CLIP_SECONDS + chooser.uniform(-2, 2)}
            said = {"text": "".join(chooser.sample(clauses, 2)), "speaker": f"s{number % 4000}"}
            print(json.dumps({"audio_filepath": str(audio), **span, **said}), file=manifest)
    with (folder / "text.txt").open("w", encoding="utf-8") as lines:
        lines.writelines("".join(chooser.sample(clauses, 2)) + "\n" for _ in range(SENTENCES))


def _plan(folder: Path) -> Result:
    data = {"speech": folder / "manifest.jsonl", "text": [folder / "text.txt"], "language": "zh"}
    config = load_config({"preset": "tiny", "data": data}, None, str)
    started = time.perf_counter()
    materials = Materials(config, folder / "cache", needs_llm=True)
    train, language = materials.data.train, materials.data.language
    speech = BatchOrder(np.array([utterance.seconds for utterance in train]), 24, seed=0)
    task = P2gTask(materials.new_llm(phoneme_tokens=True), Text(materials.text, [], language))
    text = BatchOrder(task.lengths, 64, seed=0)
    for step in range(200):
        assert all(train[index].phonemes for index in speech[step])
        task.examples(text[step], np.random.default_rng(step))
    return {
        "train_hours": round(materials.hours),
        "train_utterances": len(train),
        "sentences": len(materials.text),
        "seconds": round(time.perf_counter() - started),
        "peak_gb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 2),
        "final_gb": round(psutil.Process().memory_info().rss / 1e9, 2),
    }


def planning(inputs: Inputs) -> Iterator[Result]:
    (folder := inputs.scratch / "planning").mkdir()
    _write_corpus(folder, inputs.corpus("mandarin") / "text.txt")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        yield apart.submit(_plan, folder).result()

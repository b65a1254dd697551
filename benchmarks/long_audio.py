"""Long recordings: accuracy against the same clips apart, and memory against length.

python benchmarks/long_audio.py accuracy MODEL CORPUS [SPLIT]
python benchmarks/long_audio.py memory MODEL CORPUS
"""

import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
from rapidfuzz.distance import Levenshtein

import phonoprime
from phonoprime.corpora.audio import SAMPLE_RATE, load_utterance
from phonoprime.models.folder import read_manifest
from phonoprime.preparation import read_split
from phonoprime.recognition.transcript import split_words
from phonoprime.scoring import error_rate
from phonoprime.text.languages import get_language


def accuracy(model: str, corpus: str, split: str = "test") -> dict[str, object]:
    """A word's clip is that of the reference word that it aligns with; insertions have none."""
    recognizer = phonoprime.load(model)
    language = recognizer.language
    utterances = read_split(Path(corpus), split, language)
    clips = [load_utterance(utterance) for utterance in utterances]
    edges = np.cumsum([0, *map(len, clips)]) / SAMPLE_RATE
    words = [word for s in recognizer.segments(np.concatenate(clips)) for word in s.words]
    said = [(word, n) for n, u in enumerate(utterances) for word in split_words(u.text, language)]
    blocks = Levenshtein.opcodes([word for word, _ in said], [word.text for word in words])
    inside = [
        edges[clip] <= word.start and word.end <= edges[clip + 1]
        for block in blocks
        for (_, clip), word in zip(
            said[block.src_start : block.src_end],
            words[block.dest_start : block.dest_end],
            strict=False,
        )
    ]
    joined = [" ".join(word for word, _ in said)], [" ".join(word.text for word in words)]
    return {
        "minutes": round(edges[-1] / 60, 1),
        "joined_error_rate": round(error_rate(*joined, "wer"), 2),
        "times_inside_own_clip": round(100 * float(np.mean(inside)), 2),
    }


def memory(model: str, corpus: str) -> dict[str, object]:
    language = get_language(read_manifest(Path(model)).description.language)
    clips = [load_utterance(u) for u in read_split(Path(corpus), "dev", language)]
    peaks = {}
    for minutes in 20, 180:
        with tempfile.TemporaryDirectory() as folder:
            with soundfile.SoundFile(path := Path(folder, "long.wav"), "w", SAMPLE_RATE, 1) as file:
                for clip in cycle(clips):
                    if file.frames >= minutes * 60 * SAMPLE_RATE:
                        break
                    file.write(clip)
            command = ["-m", "phonoprime", "transcribe", model, str(path), "--format", "json"]
            child = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                sys.exit("transcribe failed")
            peaks[f"peak_mb_{minutes}_minutes"] = round(usage.ru_maxrss / 1000)
    return {**peaks, "ratio": round(peaks["peak_mb_180_minutes"] / peaks["peak_mb_20_minutes"], 3)}


if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    measure = {"accuracy": accuracy, "memory": memory}[name]
    print(json.dumps({"name": f"long-audio-{name}", **measure(*arguments)}))

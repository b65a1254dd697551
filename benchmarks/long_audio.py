"""Long recordings: accuracy against the same clips apart, and memory against length."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import soundfile
from rapidfuzz.distance import Levenshtein

import phonoprime
from benchmarks.inputs import Inputs, Result, run_command
from phonoprime.corpora.audio import SAMPLE_RATE, load_utterance
from phonoprime.preparation import read_split
from phonoprime.recognition.transcript import split_words
from phonoprime.scoring import error_rate
from phonoprime.text.languages import get_language


def accuracy(inputs: Inputs) -> Iterator[Result]:
    """A word's clip is that of the reference word that it aligns with; insertions have none."""
    recognizer = phonoprime.load(inputs.model)
    language = recognizer.language
    utterances = read_split(inputs.corpus("mandarin"), "test", language)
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
    yield {
        "minutes": round(edges[-1] / 60, 1),
        "joined_error_rate": round(error_rate(*joined, "wer"), 2),
        "times_inside_own_clip": round(100 * float(np.mean(inside)), 2),
    }


def memory(inputs: Inputs) -> Iterator[Result]:
    dev = read_split(inputs.corpus("mandarin"), "dev", get_language("zh"))
    runs, path = {}, inputs.scratch / "long.wav"
    for minutes in 20, 180:
        with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as file:
            for clip in cycle(map(load_utterance, dev)):
                if file.frames >= minutes * 60 * SAMPLE_RATE:
                    break
                file.write(clip)
        runs[f"{minutes}_minutes"] = run_command("transcribe", inputs.model, path, "--format=json")
    short, long = (run["peak_mb"] for run in runs.values())
    yield runs | {"ratio": round(long / short, 3)}

"""Files to text: a Mandarin model against faster-whisper small, in int8, with a beam of 3."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

import phonoprime
from benchmarks.inputs import Inputs, Result
from benchmarks.speed.contest import DEVICE, Turn, contest, fastest
from phonoprime.corpora.audio import load_utterance
from phonoprime.corpora.utterance import Utterance
from phonoprime.models.hardware import keep_freed_pages
from phonoprime.models.hub import find_pretrained
from phonoprime.preparation import read_split
from phonoprime.scoring import error_rate
from phonoprime.text.languages import get_language
from phonoprime.text.normalize import normalize

CLIPS, TRIAL_CLIPS, RATE = 16, 4, 16_000
MANDARIN = get_language("zh")
OPTIONS = {"language": "zh", "beam_size": 3, "temperature": 0, "without_timestamps": True}


def _scored(clips: list[Utterance], texts: list[str]) -> Result:
    hypotheses = [normalize(text, MANDARIN) for text in texts]
    return {"cer": round(error_rate([clip.text for clip in clips], hypotheses, "cer"), 1)}


def ours(model: str, clips: list[Utterance]) -> Turn:
    keep_freed_pages()
    recognizer, files = phonoprime.load(model), [clip.audio for clip in clips]
    recognizer.transcribe(files[0])
    return lambda: _scored(clips, [result.text for result in recognizer.transcribe_all(files)])


def faster_whisper(folder: Path, clips: list[Utterance]) -> Turn:
    from faster_whisper import BatchedInferencePipeline, WhisperModel
    from opencc import OpenCC

    threads, simplify = torch.get_num_threads(), OpenCC("t2s").convert
    model = WhisperModel(str(folder), DEVICE.type, compute_type="int8", cpu_threads=threads)

    def one_at_a_time(chosen: list[Utterance]) -> list[str]:
        results = (model.transcribe(load_utterance(clip), **OPTIONS)[0] for clip in chosen)
        return ["".join(segment.text for segment in segments) for segments in results]

    def batched(chosen: list[Utterance]) -> list[str]:
        audio = list(map(load_utterance, chosen))
        edges = np.cumsum([0, *map(len, audio)]) / RATE
        spans = [{"start": start, "end": end} for start, end in pairwise(edges)]
        pipeline = BatchedInferencePipeline(model)
        segments, _ = pipeline.transcribe(np.concatenate(audio), clip_timestamps=spans, **OPTIONS)
        texts = [""] * len(chosen)
        for segment in segments:
            texts[np.searchsorted(edges, segment.start + 0.05) - 1] += segment.text
        return texts

    one_at_a_time(clips[:1])
    modes = {mode.__name__: mode for mode in (one_at_a_time, batched)}
    best = fastest({name: partial(mode, clips[:TRIAL_CLIPS]) for name, mode in modes.items()})
    return lambda: _scored(clips, list(map(simplify, modes[best](clips)))) | {"mode": best}


def _converted(folder: Path) -> Path:
    from ctranslate2.converters import TransformersConverter

    source = str(find_pretrained("openai/whisper-small").folder)
    TransformersConverter(source, copy_files=["tokenizer.json"]).convert(
        folder, quantization="int8"
    )
    return folder


def files_to_text(inputs: Inputs) -> Iterator[Result]:
    clips = read_split(inputs.corpus("mandarin"), "test", MANDARIN)[:CLIPS]
    whisper = partial(faster_whisper, _converted(inputs.scratch / "whisper"), clips)
    seconds = sum(clip.seconds for clip in clips)
    yield contest(partial(ours, inputs.model, clips), whisper, seconds, "audio seconds a second")

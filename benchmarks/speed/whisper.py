"""Files to text: a Mandarin model against faster-whisper small, in int8, with a beam of 3."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

import phonoprime
from benchmarks.inputs import Inputs, Result
from benchmarks.speed.contest import Turn, contest, fastest
from benchmarks.whisper_small import Whisper, convert
from phonoprime.corpora.audio import load_utterance
from phonoprime.corpora.utterance import Utterance
from phonoprime.models.hardware import keep_freed_pages
from phonoprime.preparation import read_split
from phonoprime.scoring import error_rate
from phonoprime.text.languages import get_language
from phonoprime.text.normalize import normalize

CLIPS, TRIAL_CLIPS, RATE = 16, 4, 16_000
MANDARIN = get_language("zh")


def _scored(clips: list[Utterance], texts: list[str]) -> Result:
    hypotheses = [normalize(text, MANDARIN) for text in texts]
    return {"cer": round(error_rate([clip.text for clip in clips], hypotheses, "cer"), 1)}


def ours(model: str, clips: list[Utterance]) -> Turn:
    keep_freed_pages()
    recognizer, files = phonoprime.load(model), [clip.audio for clip in clips]
    recognizer.transcribe(files[0])
    return lambda: _scored(clips, [result.text for result in recognizer.transcribe_all(files)])


def faster_whisper(folder: Path, clips: list[Utterance]) -> Turn:
    from faster_whisper import BatchedInferencePipeline

    whisper = Whisper(folder, "zh")

    def one_at_a_time(chosen: list[Utterance]) -> list[str]:
        return list(map(whisper.hear, chosen))

    def batched(chosen: list[Utterance]) -> list[str]:
        audio = list(map(load_utterance, chosen))
        edges = np.cumsum([0, *map(len, audio)]) / RATE
        spans = [{"start": start, "end": end} for start, end in pairwise(edges)]
        pipeline = BatchedInferencePipeline(whisper.model)
        segments, _ = pipeline.transcribe(
            np.concatenate(audio), clip_timestamps=spans, **whisper.options
        )
        texts = [""] * len(chosen)
        for segment in segments:
            texts[np.searchsorted(edges, segment.start + 0.05) - 1] += segment.text
        return list(map(whisper.respell, texts))

    one_at_a_time(clips[:1])
    modes = {mode.__name__: mode for mode in (one_at_a_time, batched)}
    best = fastest({name: partial(mode, clips[:TRIAL_CLIPS]) for name, mode in modes.items()})
    return lambda: _scored(clips, modes[best](clips)) | {"mode": best}


def files_to_text(inputs: Inputs) -> Iterator[Result]:
    clips = read_split(inputs.corpus("mandarin"), "test", MANDARIN)[:CLIPS]
    whisper = partial(faster_whisper, convert(inputs.scratch / "whisper"), clips)
    seconds = sum(clip.seconds for clip in clips)
    yield contest(partial(ours, inputs.model, clips), whisper, seconds, "audio seconds a second")

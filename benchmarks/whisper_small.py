"""Whisper small as published, through faster-whisper in int8 with a beam of 3."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from benchmarks.inputs import Inputs, Result
from phonoprime.corpora.audio import load_utterance
from phonoprime.corpora.utterance import Utterance
from phonoprime.models.hardware import pick_device
from phonoprime.models.hub import find_pretrained
from phonoprime.preparation import read_split
from phonoprime.progress import progress
from phonoprime.scoring import score
from phonoprime.text.languages import get_language

CORPORA = {"mandarin": "zh", "english": "en", "japanese": "ja"}
END = "<|endoftext|>"
FIGURES = ("metric", "error_rate", "interval", "homophone_share", "homophone_share_with_tones")


def convert(folder: Path) -> Path:
    from ctranslate2.converters import TransformersConverter

    source = str(find_pretrained("openai/whisper-small").folder)
    converter = TransformersConverter(source, copy_files=["tokenizer.json"])
    converter.convert(folder, quantization="int8")
    return folder


class Whisper:
    """Held to the references' conventions: simplified characters, and numbers as words."""

    def __init__(self, folder: Path, language: str, workers: int = 1) -> None:
        from faster_whisper import WhisperModel  # not in the process that is timed against it
        from opencc import OpenCC

        cores = {"num_workers": workers, "cpu_threads": torch.get_num_threads() // workers}
        self.model = WhisperModel(str(folder), pick_device().type, compute_type="int8", **cores)
        self.respell = OpenCC("t2s").convert if language == "zh" else str
        tokenizer = self.model.hf_tokenizer
        texts = ((token, tokenizer.decode([token])) for token in range(tokenizer.token_to_id(END)))
        digits = [token for token, text in texts if any(c in "0123456789" for c in text)]
        self.options = {
            "language": language,
            "beam_size": 3,
            "temperature": 0,
            "without_timestamps": True,
            "suppress_tokens": [-1, *digits],  # -1 is its usual list
        }

    def hear(self, clip: Utterance) -> str:
        segments, _ = self.model.transcribe(load_utterance(clip), **self.options)
        return self.respell("".join(segment.text for segment in segments))


def accuracy(inputs: Inputs) -> Iterator[Result]:
    folder, workers = convert(inputs.scratch / "whisper-small"), torch.get_num_threads()
    for name, code in CORPORA.items():
        whisper, language, heard = Whisper(folder, code, workers), get_language(code), {}
        clips = read_split(inputs.corpus(name), "test", language)
        with progress(name, len(clips)) as advance, ThreadPoolExecutor(workers) as pool:
            for clip, text in zip(clips, pool.map(whisper.hear, clips), strict=True):
                heard[clip.id] = text
                advance(1)
        figures = score({clip.id: clip.text for clip in clips}, heard, language).as_dict()
        yield {"corpus": name, "clips": len(clips)} | {key: figures[key] for key in FIGURES}

"""Tiny models of real architectures, and a corpus in which each syllable is a chord."""

import random
import zlib
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

import phonoprime
from phonoprime.config.load import load_config
from phonoprime.models.encoders.wav2vec2 import tiny_config
from phonoprime.pipeline.run_folder import Run
from phonoprime.pipeline.systems import SYSTEMS
from phonoprime.pipeline.training_run import open_stages
from phonoprime.text.g2p import load_g2p
from phonoprime.text.languages import get_language

RATE = 16_000
SPLITS = {
    "train": [
        "今天下雨", "他在看书", "我们去山上", "明天天晴",
        "她在山下", "书在天上", "雨下在山上", "零零零零零零",
    ],
    "dev": ["今天看山", "他们在下雨天看书"],
    "test": ["明天我去看她", "山上天晴", "我在看雨"],
}  # fmt: skip
SUBJECTS, PLACES = ["我", "他", "她", "我们", "他们"], ["山上", "山下", "天上"]
TEXT = [
    *(
        f"{day}{who}去{where}看书"
        for day in ("今天", "明天")
        for who in SUBJECTS
        for where in PLACES
    ),
    "零下天晴",
    "雨在下",
    SPLITS["dev"][0],
    SPLITS["test"][0],
]


def speak(sentence):
    [reading] = load_g2p(get_language("zh")).convert([sentence])
    time, gap = np.arange(RATE // 5) / RATE, np.zeros(RATE // 12)
    sounds = [gap]
    for syllable in reading.phonemes.split():
        pitches = np.random.default_rng(zlib.crc32(syllable.encode())).uniform(200, 3500, (3, 1))
        sounds += [
            0.2 * np.sin(2 * np.pi * pitches * time).sum(axis=0) * np.hanning(len(time)),
            gap,
        ]
    return np.concatenate(sounds).astype(np.float32)


def babble(count, seed):
    """Random sentences of the corpus's words, each of which sounds like no other."""
    chooser, words = random.Random(seed), [*"今天下雨他在看书我们去山上明晴零"]
    return ["".join(chooser.sample(words, chooser.randint(2, 7))) for _ in range(count)]


def steps(**counts):
    return {f"{stage}.{end}_steps": n for stage, n in counts.items() for end in ("min", "max")}


def write_corpus(folder, splits=SPLITS, text=TEXT, pauses=False):
    (folder / "clips").mkdir(parents=True)
    for split, sentences in splits.items():
        rows = ["client_id\tpath\tsentence"]
        for number, sentence in enumerate(sentences):
            silence = np.random.default_rng(number).integers(RATE // 2, size=2) * pauses
            audio = np.pad(speak(sentence), silence)
            soundfile.write(folder / "clips" / f"{split}{number}.wav", audio, RATE)
            rows.append(f"{split}\t{split}{number}.wav\t{sentence}")
        (folder / f"{split}.tsv").write_text("\n".join(rows), encoding="utf-8")
    (folder / "text.txt").write_text("\n".join(text), encoding="utf-8")
    return folder


def byte_tokenizer():
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({byte: index for index, byte in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|end|>")


LLM_SHAPE = {
    "vocab_size": 260,
    "hidden_size": 48,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "initializer_range": 0.1,
}
QWEN_SHAPE = LLM_SHAPE | {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
    "linear_key_head_dim": 16,
    "linear_value_head_dim": 16,
    "tie_word_embeddings": True,
    "rope_parameters": {
        "rope_type": "default",
        "rope_theta": 1e4,
        "partial_rotary_factor": 0.5,
        "mrope_section": [2, 1, 1],
    },
}


def qwen_as_published():
    """With its vision tower, and in bf16."""
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2}
    config = transformers.Qwen3_5Config(
        text_config=QWEN_SHAPE,
        vision_config=vision | {"out_hidden_size": 48},
        tie_word_embeddings=True,
    )
    return transformers.Qwen3_5ForConditionalGeneration(config).bfloat16()


def wav2vec2(**changes):
    config = tiny_config()
    config.update({"conv_dim": (32,) * 7, **changes})
    return transformers.Wav2Vec2ForPreTraining(config)


def whisper():
    config = transformers.WhisperConfig(
        d_model=32,
        encoder_layers=2,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=64,
        decoder_ffn_dim=64,
        init_std=0.1,
    )
    return transformers.WhisperForConditionalGeneration(config)


def spectrum_encoder():
    """A Whisper whose features are the sound alone, from which chords are quickly learnt."""
    model = whisper()
    model.model.encoder.embed_positions.weight.data.zero_()
    return model


BUILDERS = {
    "spectrum": spectrum_encoder,
    "xlsr": wav2vec2,
    "group_norm": lambda: wav2vec2(feat_extract_norm="group", do_stable_layer_norm=False),
    "no_dropout": lambda: wav2vec2(
        num_hidden_layers=4,
        layerdrop=0.5,
        hidden_dropout=0.0,
        attention_dropout=0.0,
        activation_dropout=0.0,
    ),
    "whisper": whisper,
    "qwen": qwen_as_published,
    "llama": lambda: transformers.LlamaForCausalLM(transformers.LlamaConfig(**LLM_SHAPE)),
}


def write_backbones(folder):
    for name, build in BUILDERS.items():
        torch.manual_seed(0)
        build().save_pretrained(folder / name)
        if name in ("qwen", "llama"):
            byte_tokenizer().save_pretrained(folder / name)
    return folder


@dataclass(frozen=True)
class Project:
    """The tiny preset on the chord corpus, with some settings changed."""

    corpus: Path
    out: Path
    settings: dict

    def having(self, settings=None, out=None):
        return replace(self, settings=self.settings | (settings or {}), out=out or self.out)

    @property
    def options(self):
        data = {"speech": self.corpus, "text": [self.corpus / "text.txt"], "language": "zh"}
        return data | {"preset": "tiny", "out": self.out, "settings": self.settings}

    @property
    def flags(self):
        data = ["--speech", self.corpus, "--text", self.corpus / "text.txt", "--language", "zh"]
        settings = [f"--set={key}={value}" for key, value in self.settings.items()]
        return [*map(str, data), "--preset", "tiny", "--out", str(self.out), *settings]

    def train(self, system="base+p2g"):
        return phonoprime.train(system=system, **self.options)

    @contextmanager
    def stages(self):
        data = {"speech": self.corpus, "text": [self.corpus / "text.txt"], "language": "zh"}
        config = load_config({"preset": "tiny", "data": data, **self.settings}, None, str)
        with open_stages(config, Run(self.out), list(SYSTEMS.values())) as stages:
            yield stages

    def stage_folders(self):
        return {path.name for path in (self.out / "stages").iterdir() if path.is_dir()}

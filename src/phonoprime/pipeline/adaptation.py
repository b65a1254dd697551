"""Teach a bridge model a new domain's words from text alone."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import torch

from phonoprime.config.schema import ComputeSettings, StageSettings
from phonoprime.decoding.sampling import sample_sentences
from phonoprime.errors import PhonoprimeError
from phonoprime.models.folder import CARD_FILE, NOISE_FILE, save_model
from phonoprime.models.folder import WEIGHTS_FILE as MODEL_WEIGHTS
from phonoprime.models.hardware import keep_freed_pages
from phonoprime.models.llm import LanguageModel
from phonoprime.models.noise import Noise
from phonoprime.models.speech_model import SpeechLlm
from phonoprime.models.weights import (
    copy_into,
    is_large,
    load_tensors,
    save_tensors,
    trainable_tensors,
)
from phonoprime.pipeline.run_folder import Run
from phonoprime.pipeline.store import WEIGHTS_FILE, StageStore
from phonoprime.preparation.held_out import HeldOutSentences
from phonoprime.preparation.pairs import Pairs
from phonoprime.preparation.sentences import TextCollector
from phonoprime.progress import note
from phonoprime.recognition.recognizer import Recognizer, load_trainable
from phonoprime.storage import digest, file_digest, write_text
from phonoprime.text.normalize import normalize
from phonoprime.text.sources import read_sentences
from phonoprime.training.loop import Trainer
from phonoprime.training.text_tasks import NoisyP2gTask, Text

VERSION = 1
COMPACT_RATE, PRETRAINED_RATE = 2e-4, 2e-5
BATCH, EPOCHS, MIN_STEPS, MAX_STEPS = 32, 4, 60, 20_000
REHEARSED_PER_NEW, MAX_REHEARSED = 3, 20_000


def adapt_model(model: str, text: Sequence[Path], run: Run, seed: int = 0) -> None:
    keep_freed_pages()
    recognizer = load_trainable(model)
    network, old = recognizer.model, recognizer.description
    if not isinstance(network, SpeechLlm) or network.connector_name != "bridge":
        raise PhonoprimeError(
            f"{model} is a {old.system} model, and text alone cannot stand in for what its LLM "
            "hears. Adapt a bridge model, or train again with the new text as a further --text."
        )
    if recognizer.folder.resolve() == run.model.resolve():
        raise PhonoprimeError(f"{run.folder} holds the model to adapt. Give another --out.")
    noise, sentences = Noise.load(recognizer.folder / NOISE_FILE), _read(recognizer, text)
    settings = _settings(network.llm)
    recipe = {
        "objective": ["adapt", VERSION],
        "parents": [file_digest(recognizer.folder / MODEL_WEIGHTS)],
        "train": digest(sentences),
        "settings": settings.model_dump(),
        "seed": seed,
    }
    weights = trainable_tensors(network.llm)

    def train(folder: Path) -> None:
        rehearsed = _rehearsal(recognizer, network.llm, len(sentences), seed)
        task = NoisyP2gTask(
            network.llm, Text([*sentences, *rehearsed], [], recognizer.language), noise
        )
        Trainer(task, settings, ComputeSettings(), seed, folder).fit("adapt")
        save_tensors(folder / WEIGHTS_FILE, weights)

    with run.locked():
        stage = StageStore(run.folder / "stages").get("adapt", recipe, train)
        lineage = old.lineage | {f"adapt.{len(old.lineage)}": stage.weights_digest}
        description = old.model_copy(update={"lineage": lineage})
        if not run.holds(description):
            copy_into(weights, load_tensors(stage.weights)[0], stage.weights)
            network.ngrams = network.ngrams and network.ngrams.with_text(sentences)
            with run.publishing_model() as folder:
                save_model(folder, network, description)
                _carry_over(recognizer, folder, len(sentences))


def _read(recognizer: Recognizer, paths: Sequence[Path]) -> Pairs:
    language = recognizer.language
    text = TextCollector(language, recognizer.g2p, HeldOutSentences([], language), None)
    text.add(read_sentences(paths, language))
    if not text.phonemes:
        raise PhonoprimeError(
            f"the text holds no {language.name} sentence that G2P can read. Check --text."
        )
    note(f"Text: {len(text.phonemes):,} sentences kept; {text.counts.lost:,} were unreadable")
    return list(text.phonemes.items())


def _settings(llm: LanguageModel) -> StageSettings:
    return StageSettings(
        rate=PRETRAINED_RATE if is_large(llm) else COMPACT_RATE,
        batch=BATCH,
        warmup=20,
        epochs=EPOCHS,
        min_steps=MIN_STEPS,
        max_steps=MAX_STEPS,
    )


def _rehearsal(recognizer: Recognizer, llm: LanguageModel, new: int, seed: int) -> Pairs:
    """Sentences that the model writes itself keep its old domain, with no need of its text."""
    torch.manual_seed(seed)
    written = sample_sentences(llm, min(REHEARSED_PER_NEW * new, MAX_REHEARSED))
    texts = [normalize(sentence, recognizer.language) for sentence in written]
    readings = zip(texts, recognizer.g2p.convert(texts), strict=True)
    return [(text, r.phonemes) for text, r in readings if r.phonemes and not r.unreadable]


def _carry_over(recognizer: Recognizer, folder: Path, sentences: int) -> None:
    for name in filter(None, [NOISE_FILE, recognizer.description.lexicon]):
        shutil.copyfile(recognizer.folder / name, folder / name)
    card = recognizer.folder / CARD_FILE
    earlier = card.read_text(encoding="utf-8") if card.is_file() else ""
    added = (
        f"\nThen adapted on {sentences:,} sentences of text. The score above is from before that.\n"
    )
    write_text(folder / CARD_FILE, earlier + added)

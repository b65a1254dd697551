"""Train a stage, or find it in the store, and put stages' weights together."""

import gc
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from torch import nn
from torch.utils.data import Subset

from phonoprime.config.schema import StageSettings
from phonoprime.corpora.utterance import Utterance
from phonoprime.errors import PhonoprimeError
from phonoprime.models.ctc import split_units
from phonoprime.models.folder import NOISE_FILE
from phonoprime.models.lora import merge_lora
from phonoprime.models.ngrams import Ngrams
from phonoprime.models.speech_model import CtcModel, SpeechLlm
from phonoprime.models.weights import (
    copy_into,
    load_tensors,
    save_tensors,
    tensors_of,
    trainable_tensors,
)
from phonoprime.pipeline.materials import Materials
from phonoprime.pipeline.store import WEIGHTS_FILE, StageStore, Trained
from phonoprime.pipeline.systems import Stage, System, lineage
from phonoprime.preparation.stored import pairs_of
from phonoprime.preparation.usable import frames_needed
from phonoprime.progress import note
from phonoprime.training import ranks
from phonoprime.training.calibration import calibrate, hear_dev
from phonoprime.training.loop import Trainer
from phonoprime.training.shared_parts import head_parts, sharing_parts, token_parts
from phonoprime.training.speech_tasks import CtcTask, Speech, TranscriptionTask, labels_of
from phonoprime.training.task import DevScore, Task
from phonoprime.training.text_tasks import LanguageModellingTask, NoisyP2gTask, P2gTask, Text

# Raise an objective's number when a change to the code changes what it trains.
OBJECTIVE_VERSIONS = {
    "ctc": 1,
    "p2g": 1,
    "language_modelling": 1,
    "noisy_p2g": 1,
    "transcription": 1,
}
ONLY_BLANKS_ERROR = 99.0
MAX_TOO_SHORT_SHARE = 0.1


class Stages:
    def __init__(self, materials: Materials, store: StageStore) -> None:
        self.materials, self.config, self.store = materials, materials.config, store
        self.finished: dict[Stage, Trained] = {}

    def model(self, system: System) -> CtcModel:
        """The system's finished model, training whatever the store lacks."""
        trained = self.lineage(system.stages)
        model = self.materials.new_model(system.units, system.connector)
        _load(model, trained)
        if isinstance(model, SpeechLlm):
            merge_lora(model.llm)
            if system.search(self.config.decoding).ngram_weight:
                model.ngrams = Ngrams(model.llm.vocabulary).with_text(self.materials.text)
        return model.eval()

    def lineage(self, stages: tuple[Stage, ...]) -> list[Trained]:
        return [self.trained(stage) for stage in lineage(stages)]

    def trained(self, stage: Stage) -> Trained:
        if stage not in self.finished:
            trained = self.store.get(
                stage.name, self._recipe(stage), lambda folder: self._train(stage, folder)
            )
            if stage.objective == "ctc" and self.config.stop_on_blanks:
                _refuse_blanks(stage, trained)
            self.finished[stage] = trained
        return self.finished[stage]

    def task(self, stage: Stage) -> Task[Any]:
        """The stage's task, on a model with its parents' weights and only its own parts free."""
        parents = self.lineage(stage.parents)
        if stage.corpus != "speech" and stage.connector is None:
            llm = self.materials.new_llm(stage.phoneme_tokens)
            kind = P2gTask if stage.objective == "p2g" else LanguageModellingTask
            task = kind(llm, self._text(stage), self._settings(stage).token_mask)
            _load(task.model, parents)
            return task
        model = self.materials.new_model(stage.units, stage.connector)
        _load(model, parents)
        for name, part in model.named_children():
            if name not in stage.trains:
                part.requires_grad_(False)
        return self._hearing_task(stage, model)

    def _hearing_task(self, stage: Stage, model: CtcModel) -> Task[Any]:
        materials = self.materials
        features = materials.feature_cache(model.encoder)
        train, language = materials.data.train, materials.data.language
        speech = Speech(train, materials.dev, features, language, self.config.augment)
        if stage.objective == "ctc":
            speech = _without_short_clips(speech, model)
        features.fill(speech.train)
        features.fill(speech.dev)
        if not isinstance(model, SpeechLlm):
            return CtcTask(model, speech)
        if stage.objective == "transcription":
            return TranscriptionTask(model, speech, stage.outputs, self._settings(stage).token_mask)
        heard = hear_dev(model, speech)
        noise = ranks.once(lambda: calibrate(model, speech, heard))
        return NoisyP2gTask(model.llm, self._text(stage), noise, heard)

    def _text(self, stage: Stage) -> Text:
        materials = self.materials
        return Text(materials.pairs(stage.corpus), pairs_of(materials.dev), materials.data.language)

    def _settings(self, stage: Stage) -> StageSettings:
        return getattr(self.config, stage.settings)

    def _recipe(self, stage: Stage) -> dict[str, Any]:
        """Everything that decides the stage's weights, and nothing else."""
        materials = self.materials
        recipe = {
            "objective": [stage.objective, OBJECTIVE_VERSIONS[stage.objective]],
            "trains": stage.trains,
            "outputs": stage.outputs,
            "parents": [parent.weights_digest for parent in self.lineage(stage.parents)],
            "settings": self._settings(stage).model_dump(),
            "seed": self.config.seed,
            "train": materials.digest_of(stage.corpus),
            "dev": materials.dev_digest,
        }
        if stage.corpus == "speech":
            recipe |= {"encoder": materials.encoder_recipe, "augment": vars(self.config.augment)}
        if stage.objective != "ctc":
            recipe["llm"] = materials.llm_recipe(stage.phoneme_tokens)
        return recipe

    def _train(self, stage: Stage, folder: Path) -> DevScore | None:
        gc.collect()  # the last stage's model has reference cycles, and may fill the device
        task, config = self.task(stage), self.config
        with self._sharing_parts(stage, task):
            trainer = Trainer(task, self._settings(stage), config.compute, config.seed, folder)
            score = trainer.fit(stage.name, start_competes=bool(stage.parents))
        ranks.once(lambda: _save(task, folder))
        return score

    def _sharing_parts(self, stage: Stage, task: Task[Any]) -> AbstractContextManager[None]:
        """For tables learnt from scratch. The text-only control must not see phonemes this way."""
        if isinstance(task, CtcTask):
            return sharing_parts([task.model.head.linear], head_parts(task.model.head))
        reads_phonemes = stage.objective != "language_modelling"
        if isinstance(task, P2gTask) and reads_phonemes and not self.materials.llm_source:
            network = task.llm.network
            tables = [network.get_input_embeddings(), network.get_output_embeddings()]
            spread = 0 if stage.parents else 0.75 * network.config.initializer_range
            parts = token_parts(task.llm.vocabulary, self.materials.text)
            return sharing_parts(tables, parts, spread)
        return nullcontext()


def _save(task: Task[Any], folder: Path) -> None:
    save_tensors(folder / WEIGHTS_FILE, trainable_tensors(task.model))
    if isinstance(task, NoisyP2gTask):
        task.noise.save(folder / NOISE_FILE)


def _load(model: nn.Module, stages: Sequence[Trained]) -> None:
    """Later stages overwrite earlier ones. Weights of parts that the model lacks are not needed."""
    own = tensors_of(model)
    for stage in stages:
        saved, _ = load_tensors(stage.weights)
        wanted = [name for name in saved if hasattr(model, name.partition(".")[0])]
        copy_into({name: own[name] for name in wanted}, saved, stage.weights)


def _without_short_clips(speech: Speech, model: CtcModel) -> Speech:
    """CTC has no alignment, and an infinite loss, for more labels than frames."""
    units, kept = model.head.units, []
    for index, utterance in enumerate(speech.train):
        labels = split_units(labels_of(utterance, units), units)
        if frames_needed(labels) <= model.encoder.frame_count(utterance.seconds):
            kept.append(index)
        else:
            note(f"{utterance.origin}: left out, too short for its {len(labels)} {units}")
    if len(kept) < (1 - MAX_TOO_SHORT_SHARE) * len(speech.train):
        raise PhonoprimeError(
            f"over a tenth of the clips have more {units} than the encoder has frames. Check that "
            "the transcripts match the audio, or double the frames with --set encoder.top_layers=0."
        )
    return replace(speech, train=cast(Sequence[Utterance], Subset(cast(Any, speech.train), kept)))


def _refuse_blanks(stage: Stage, trained: Trained) -> None:
    if trained.dev_error is None or trained.dev_error >= ONLY_BLANKS_ERROR:
        raise PhonoprimeError(
            f"after {stage.name}, CTC emits only blanks or gets nothing right on dev, so later "
            "stages could not learn. Check that the transcripts match the audio, then try more "
            f"{stage.settings}.min_steps or a lower {stage.settings}.rate with --set."
        )

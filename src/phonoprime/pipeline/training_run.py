"""Train one system, and leave its model in the run's folder."""

import shutil
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from phonoprime.config.schema import Config
from phonoprime.corpora.utterance import Utterance
from phonoprime.models.folder import CARD_FILE, LEXICON_FILE, NOISE_FILE, Description, save_model
from phonoprime.models.hardware import has_bf16, keep_freed_pages
from phonoprime.models.kernels import gpu_kernels
from phonoprime.models.vocabulary import Output
from phonoprime.pipeline.card import model_card
from phonoprime.pipeline.materials import Materials
from phonoprime.pipeline.run_folder import Run
from phonoprime.pipeline.stages import Stages
from phonoprime.pipeline.store import StageStore
from phonoprime.pipeline.systems import NOISY_P2G, System, get_system
from phonoprime.progress import note
from phonoprime.recognition.recognizer import Recognizer
from phonoprime.scoring import error_rate
from phonoprime.storage import write_json, write_text
from phonoprime.training import ranks


@contextmanager
def open_stages(config: Config, run: Run, systems: Sequence[System]) -> Iterator[Stages]:
    """Check every input, then hold the run's lock while its stages train."""
    needs_llm = any(system.connector for system in systems)
    keep_freed_pages()
    with ranks.held_by_first(run.locked()):
        store = config.compute.store or run.folder
        materials = Materials(config, store / "cache", needs_llm)
        precision = "bf16" if has_bf16(materials.device.type) else "fp32"
        note(f"Preset {config.preset} on {materials.device.type}, in {precision}.")
        if materials.device.type == "cuda":
            note(gpu_kernels(materials.llm_source and materials.llm_source.config()))
        ranks.once(lambda: _record_inputs(materials, run))
        yield Stages(materials, StageStore(store / "stages"))


def _record_inputs(materials: Materials, run: Run) -> None:
    config = materials.config
    write_json(run.folder / "config.json", config.model_dump(mode="json"))
    subset = f"-{config.data.hours:g}h" if config.data.hours else ""
    ids = "".join(f"{utterance.id}\n" for utterance in materials.data.train)
    write_text(run.folder / f"train-ids{subset}.txt", ids)


def recognize(
    materials: Materials, recognizer: Recognizer, utterances: Sequence[Utterance]
) -> dict[str, str]:
    """Hypotheses by id, each from one of the processes."""
    features = materials.feature_cache(recognizer.model.encoder)
    own = recognizer.recognize_utterances(utterances[ranks.own_share()], cached_features=features)
    texts = ChainMap(*ranks.gather(own))
    return {utterance.id: texts[utterance.id] for utterance in utterances}


def describe(stages: Stages, system: System, output: Output) -> Description:
    lexicon = stages.config.data.lexicon
    return Description(
        system=system.name,
        language=stages.materials.data.language.tag,
        g2p=stages.config.data.g2p,
        lexicon=LEXICON_FILE + "".join(lexicon.suffixes[-2:]) if lexicon else None,
        hours=round(stages.materials.hours, 4),
        output=output,
        decoding=system.search(stages.config.decoding),
        lineage={stage.name: stage.weights_digest for stage in stages.lineage(system.stages)},
    )


def train_system(config: Config, run: Run) -> None:
    system = get_system(config.system).with_fitted_head()
    with open_stages(config, run, [system]) as stages:
        description = describe(stages, system, system.outputs[0])
        if ranks.once(lambda: run.holds(description)):
            return
        materials = stages.materials
        recognizer = Recognizer(stages.model(system), description, config.data.lexicon)
        hypotheses = recognize(materials, recognizer, materials.dev)
        metric = materials.data.language.metric
        error = error_rate([u.text for u in materials.dev], list(hypotheses.values()), metric)
        note(f"{system.name}: dev {metric.upper()} {error:.1f}%")

        def publish() -> None:
            with run.publishing_model() as folder:
                _write_model(folder, stages, system, recognizer, error)

        ranks.once(publish)


def _write_model(
    folder: Path, stages: Stages, system: System, recognizer: Recognizer, error: float
) -> None:
    materials, description = stages.materials, recognizer.description
    save_model(folder, recognizer.model, description)
    write_text(folder / CARD_FILE, model_card(materials, system, description, error))
    if system.connector == "bridge":
        shutil.copyfile(stages.trained(NOISY_P2G).folder / NOISE_FILE, folder / NOISE_FILE)
    if (lexicon := stages.config.data.lexicon) and description.lexicon:
        shutil.copyfile(lexicon, folder / description.lexicon)

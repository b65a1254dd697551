"""Train several systems on shared stages, and score each on every test set."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from phonoprime.config.schema import Config
from phonoprime.errors import PhonoprimeError
from phonoprime.pipeline.run_folder import Run
from phonoprime.pipeline.stages import Stages
from phonoprime.pipeline.systems import System
from phonoprime.pipeline.training_run import describe, open_stages, recognize
from phonoprime.progress import note
from phonoprime.recognition.inference import prepare_for_inference
from phonoprime.recognition.recognizer import Recognizer
from phonoprime.report import Curve, Result, write_results
from phonoprime.storage import digest, read_json, write_json
from phonoprime.text.g2p import load_g2p
from phonoprime.training import ranks
from phonoprime.training.metrics import read_metrics


def run_experiment(config: Config, run: Run, systems: Sequence[System]) -> str:
    """Write the results and the report into the run's folder, and return the Markdown table."""
    # Guards would need a head for each projector system: a stage that the paper does not have.
    unguarded = config.decoding.model_copy(update={"guards": False})
    config = config.model_copy(update={"decoding": unguarded})
    with open_stages(config, run, systems) as stages:
        data = stages.materials.data
        if not data.tests:
            raise PhonoprimeError(f"{config.data.speech} has no test split. Name one with --test.")
        folder = run.folder / "hypotheses" / _setting_digest(stages)
        folder.mkdir(parents=True, exist_ok=True)
        for system in systems:
            _recognize_tests(stages, system, folder)
        note(f"Stages trained by this call: {len(stages.store.newly_trained)}")
        return ranks.once(lambda: _report(stages, systems, folder, run))


def _report(stages: Stages, systems: Sequence[System], folder: Path, run: Run) -> str:
    language, data = stages.materials.data.language, stages.config.data
    results = [result for system in systems for result in _stored_results(folder, system)]
    g2p = load_g2p(language, data.g2p, data.lexicon)
    return write_results(run.folder, results, language, _curves(stages), g2p)


def _setting_digest(stages: Stages) -> str:
    """Calls that differ only in --hours share this, and so share one report."""
    config, materials = stages.config, stages.materials
    settings = config.model_dump(mode="json", exclude={"system", "compute", "data"})
    tests = {
        name: digest((u.id, u.audio_digest, u.text) for u in utterances)
        for name, utterances in materials.data.tests.items()
    }
    text = digest(materials.data.sentences)
    return digest([settings, tests, text, materials.dev_digest])


def _recognize_tests(stages: Stages, system: System, folder: Path) -> None:
    materials, hours = stages.materials, stages.config.data.hours
    path = folder / f"{system.name}@{f'{hours:g}h' if hours else 'all'}.json"
    lineage = describe(stages, system, system.outputs[0]).lineage
    if ranks.once(lambda: path.exists() and read_json(path)["lineage"] == lineage):
        return
    model, results = stages.model(system), []
    for output in system.outputs:
        recognizer = Recognizer(model, describe(stages, system, output), stages.config.data.lexicon)
        prepare_for_inference(model, recognizer.wants_bf16)
        for test, utterances in materials.data.tests.items():
            result = Result(
                system=system.name,
                decoding=system.decoding(output),
                test=test,
                hours=recognizer.description.hours,
                references={utterance.id: utterance.text for utterance in utterances},
                hypotheses=recognize(materials, recognizer, utterances),
            )
            results.append(asdict(result))
    ranks.once(lambda: write_json(path, {"lineage": lineage, "results": results}))


def _stored_results(folder: Path, system: System) -> Iterator[Result]:
    # By hours, since a subset as large as the corpus repeats the corpus's rows.
    stored = (read_json(path)["results"] for path in sorted(folder.glob(f"{system.name}@*.json")))
    by_hours = {results[0]["hours"]: results for results in stored}
    return (Result(**result) for hours in sorted(by_hours) for result in by_hours[hours])


def _curves(stages: Stages) -> list[Curve]:
    curves = []
    for folder, name in {stage.folder: stage.name for stage in stages.finished.values()}.items():
        if points := [record for record in read_metrics(folder) if "dev_error" in record]:
            curves.append(
                Curve(name, [p["step"] for p in points], [p["dev_error"] for p in points])
            )
    return curves

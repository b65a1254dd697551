"""Three stages of the product's own trainer, against plain loops."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count, islice

from benchmarks.inputs import Inputs, Result
from benchmarks.speed import plain
from benchmarks.speed.contest import Turn, contest, matrix_rate
from benchmarks.speed.workload import STEPS, Workload, matrix_weights, workload
from phonoprime.models.vocabulary import Output
from phonoprime.pipeline.run_folder import Run
from phonoprime.pipeline.systems import P2G, S2P, SYSTEMS, Stage
from phonoprime.pipeline.training_run import open_stages
from phonoprime.training.loop import Trainer

OPERATIONS_PER_WEIGHT = 6  # a multiplication and an addition, once forward and twice backward
FRAMES_PER_SECOND = 50
FINETUNE = replace(SYSTEMS["base"].stages[0], parents=())


def trainer_of(work: Workload, stage: Stage) -> Trainer:
    with open_stages(work.config, Run(work.folder), [SYSTEMS["base"]]) as stages:
        task = stages.task(stage)
    settings = getattr(work.config, stage.settings)
    return Trainer(task, settings, work.config.compute, 0, work.folder)


def ours(work: Workload, stage: Stage) -> Turn:
    trainer, steps = trainer_of(work, stage), count()
    trainer.step(0)

    def epoch() -> None:
        for step in islice(steps, STEPS):
            if trainer.step(step) is None:
                raise ArithmeticError("a step was skipped")

    return epoch


def _llm_products(work: Workload, sources: float, texts: list[str]) -> float:
    _, layers, head = matrix_weights(work)
    targets = sum(len(work.vocabulary.target(text, "", Output.GRAPHEMES)) for text in texts)
    return sources * layers + targets * (layers + head)


def _compare(work: Workload, stage: Stage, amount: float, unit: str, products: float) -> Result:
    limit = amount * matrix_rate() / (OPERATIONS_PER_WEIGHT * products)
    baseline = {S2P: plain.s2p, P2G: plain.p2g, FINETUNE: plain.finetune}[stage]
    result = contest(partial(ours, work, stage), partial(baseline, work), amount, unit, limit)
    return result | {"matrix_gflops": round(matrix_rate() / 1e9)}


def s2p(inputs: Inputs) -> Iterator[Result]:
    work = workload(inputs, "ctc")
    seconds = sum(clip.seconds for clip in work.clips)
    products = seconds * FRAMES_PER_SECOND * matrix_weights(work)[0]
    yield _compare(work, S2P, seconds, "audio seconds a second", products)


def finetune(inputs: Inputs) -> Iterator[Result]:
    work = workload(inputs)
    seconds = sum(clip.seconds for clip in work.clips)
    frames, texts = seconds * FRAMES_PER_SECOND, [clip.text for clip in work.clips]
    products = frames * matrix_weights(work)[0] + _llm_products(work, frames / plain.STACK, texts)
    yield _compare(work, FINETUNE, seconds, "audio seconds a second", products)


def p2g(inputs: Inputs) -> Iterator[Result]:
    work = workload(inputs)
    phonemes = sum(len(work.vocabulary.encode_phonemes(p)) for _, p in work.sentences)
    products = _llm_products(work, phonemes, [text for text, _ in work.sentences])
    yield _compare(work, P2G, len(work.sentences), "sentences a second", products)

import json
import math

import jobs
import numpy as np
import pytest
import torch

from phonoprime import PhonoprimeError
from phonoprime.config.schema import ComputeSettings, StageSettings
from phonoprime.models.weights import trainable_tensors
from phonoprime.pipeline.systems import P2G, SYSTEMS, lineage
from phonoprime.training.loop import Trainer
from phonoprime.training.metrics import read_metrics
from phonoprime.training.schedule import BatchOrder, Schedule

TWENTY_STEPS = StageSettings(rate=3e-3, batch=4, warmup=2, epochs=0.1, min_steps=20, evaluations=4)
EVERY_STEP = ComputeSettings(checkpoint_seconds=0)


def weights(task):
    return torch.cat([w.detach().flatten() for w in trainable_tensors(task.model).values()])


def interfere(task, change):
    """Pass each training loss through `change(call number, examples, loss)`."""
    plain, calls = task.loss, iter(range(10**6))

    def loss(examples):
        value = plain(examples)
        return change(next(calls), examples, value) if task.model.training else value

    task.loss = loss
    return task


@pytest.mark.parametrize(
    "stage", lineage(SYSTEMS["base+p2g"].stages + SYSTEMS["bridge"].stages), ids=lambda s: s.name
)
def test_twenty_steps_equal_ten_a_kill_and_ten_more(project, tmp_path_factory, stage):
    def kill(call, examples, loss):
        if call == 10:
            raise KeyboardInterrupt
        return loss

    straight_folder, folder = tmp_path_factory.mktemp("a"), tmp_path_factory.mktemp("b")
    with project.stages() as stages:
        straight, killed, resumed = (stages.task(stage) for _ in range(3))
    Trainer(straight, TWENTY_STEPS, EVERY_STEP, 0, straight_folder).fit("straight")
    with pytest.raises(KeyboardInterrupt):
        Trainer(interfere(killed, kill), TWENTY_STEPS, EVERY_STEP, 0, folder).fit("killed")
    steps = []
    interfere(resumed, lambda call, examples, loss: steps.append(call) or loss)
    Trainer(resumed, TWENTY_STEPS, EVERY_STEP, 0, folder).fit("resumed")
    assert len(steps) == 10
    assert weights(resumed).equal(weights(straight))
    assert read_metrics(folder) == read_metrics(straight_folder)


def test_the_gradient_does_not_depend_on_how_a_batch_is_split(project, tmp_path):
    def gradient(positions, change=lambda call, examples, loss: loss):
        with project.stages() as stages:
            task = interfere(stages.task(P2G), change)
        compute = ComputeSettings(micro_batch_positions=positions)
        Trainer(task, TWENTY_STEPS, compute, 0, tmp_path).step(0)
        return torch.cat([w.grad.flatten() for w in trainable_tensors(task.model).values()])

    def holds_one_example(call, examples, loss):
        if len(examples) > 1:
            raise torch.OutOfMemoryError
        return loss

    whole = gradient(10_000)
    for split in gradient(1), gradient(10_000, holds_one_example):
        assert (split - whole).norm() < 0.02 * whole.norm()


def test_a_step_that_is_not_finite_changes_nothing(project, tmp_path):
    with project.stages() as stages:
        task = interfere(stages.task(P2G), lambda call, examples, loss: loss * math.nan)
    before = weights(task)
    with pytest.raises(PhonoprimeError, match="not finite"):
        Trainer(task, TWENTY_STEPS, EVERY_STEP, 0, tmp_path).fit("nan")
    assert weights(task).equal(before)
    Trainer(task, TWENTY_STEPS, EVERY_STEP, 0, tmp_path).checkpoints.resume()
    assert weights(task).equal(before)


def test_a_stage_that_only_does_harm_leaves_the_model_as_it_began(project, tmp_path):
    with project.stages() as stages:
        task = interfere(stages.task(P2G), lambda call, examples, loss: -loss)
    before = weights(task)
    Trainer(task, TWENTY_STEPS, EVERY_STEP, 0, tmp_path).fit("harm", start_competes=True)
    assert weights(task).equal(before)


def test_metrics_go_to_a_file_and_to_tensorboard(project):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    with project.stages() as stages:
        folder = stages.trained(P2G).folder
    last = json.loads((folder / "metrics.jsonl").read_text().splitlines()[-1])
    [point] = EventAccumulator(str(folder)).Reload().Scalars("dev_error")
    assert (point.step, point.value) == (last["step"], pytest.approx(last["dev_error"]))


def test_the_rate_rises_in_a_line_and_falls_as_a_cosine():
    schedule = Schedule(steps=110, batch=1, warmup=10, peak_rate=2.0, evaluations=1)
    assert [schedule.rate(step) for step in (0, 4, 9, 10, 60)] == pytest.approx([0.2, 1, 2, 2, 1])
    assert schedule.rate(109) < 0.001


def test_a_schedule_sizes_itself_to_the_data():
    settings = StageSettings(rate=1, batch=8, warmup=150, epochs=7, min_steps=500, max_steps=9000)
    tiny, medium, large = (Schedule.sized(settings, examples) for examples in (5, 800, 100_000))
    assert (tiny.batch, tiny.steps, tiny.warmup) == (5, 500, 100)
    assert (medium.steps, large.steps, large.warmup) == (700, 9000, 150)


def test_each_epoch_holds_every_example_once_in_batches_of_like_length():
    lengths = np.random.default_rng(0).uniform(1, 12, 1003)
    order = BatchOrder(lengths, batch=8, seed=3)
    first, second = ([order[step] for step in range(start, start + 126)] for start in (0, 126))
    for epoch in first, second:
        assert sorted(index for batch in epoch for index in batch) == list(range(1003))
        assert sum(lengths[batch].max() * len(batch) for batch in epoch) < 1.1 * lengths.sum()
    assert first != second
    assert BatchOrder(lengths, batch=8, seed=3)[130] == second[4]


def test_recomputing_activations_keeps_the_gradient_dropout_included(paired, tmp_path):
    variants = {"kept": ({}, 4), "recomputed": ({"recompute_activations": True}, 4)}
    found = jobs.gradients(paired, tmp_path, variants, SYSTEMS["base+p2g"].stages)
    kept, recomputed = (gradient for _, gradient, _ in found.values())
    assert jobs.relative_difference(recomputed, kept) < 1e-3

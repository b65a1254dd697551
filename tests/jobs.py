"""Jobs for launched processes, which must be able to import them."""

import os
import signal
from pathlib import Path

import psutil
import torch

from phonoprime.config.schema import ComputeSettings, StageSettings
from phonoprime.pipeline.systems import SYSTEMS, lineage
from phonoprime.training import ranks
from phonoprime.training.engines import whole
from phonoprime.training.loop import Trainer

NAMES = ["ctc", "cascade", "base+text", "pf+joint+p2g", "bridge"]
LAST_STAGES = sum((SYSTEMS[name].with_fitted_head().stages for name in NAMES), ())
STAGES = list({stage.name: stage for stage in lineage(LAST_STAGES)}.values())


def gradients(project, folder, variants, stages=STAGES):
    """Each stage's loss, gradient and dev score, for each way of computing and each batch size."""
    found = {}
    with project.stages() as opened:
        for stage in stages:
            for name, (compute, batch) in variants.items():
                task = opened.task(stage)
                settings = StageSettings(rate=1e-30, batch=batch, warmup=0, epochs=2)
                trainer = Trainer(task, settings, ComputeSettings(**compute), 0, folder)
                trainer.step(0)  # so that the next one has to clear it
                score = trainer.passes.dev_score()
                loss = trainer.step(1)
                gradient = torch.cat([whole(w.grad).flatten().cpu() for w in trainer.weights])
                found[stage.name, name] = loss, gradient, score
    return found


def train_with_fault(project, system, step, fault):
    """The last process meets `fault` once, at a step of the first stage that gets that far."""
    plain, marker = Trainer.step, Path(f"{project.out}.fault")

    def out_of_memory(trainer):
        loss = trainer.task.loss

        def fail(examples):
            trainer.task.loss = loss
            raise torch.OutOfMemoryError

        trainer.task.loss = fail

    def step_with_fault(trainer, number):
        if number == step and ranks.rank() == ranks.count() - 1 and not marker.exists():
            marker.touch()
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            out_of_memory(trainer)
        return plain(trainer, number)

    Trainer.step = step_with_fault
    project.train(system)


def listening_addresses():
    processes = psutil.Process(), psutil.Process().parent()
    sockets = [socket for process in processes for socket in process.net_connections()]
    return {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN}


def relative_difference(first, second):
    return ((first - second).norm() / second.norm()).item()

"""The library's entry points for training. Their arguments are the commands' flags."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

import torch

from phonoprime.config.load import load_config
from phonoprime.config.schema import Config
from phonoprime.pipeline.adaptation import adapt_model
from phonoprime.pipeline.experiment import run_experiment
from phonoprime.pipeline.run_folder import Run
from phonoprime.pipeline.systems import SYSTEMS, get_system
from phonoprime.pipeline.training_run import train_system
from phonoprime.progress import note

PathLike = str | os.PathLike[str]

# Weights, gradients and Adam's state of the paper's backbones take 35 GB, before any activation.
GPU_PRESET_GIGABYTES = 70
DATA_OPTIONS = ("speech", "text", "language", "dev", "test", "hours", "tier", "g2p", "lexicon")


class Options(TypedDict, total=False):
    speech: PathLike | None
    text: PathLike | Sequence[PathLike] | None
    language: str | None
    dev: PathLike | None
    test: PathLike | Sequence[PathLike] | None
    hours: float | None
    tier: str | None
    g2p: str | None
    lexicon: PathLike | None
    preset: str | None
    seed: int | None
    config: PathLike | None
    settings: Mapping[str, Any] | None  # by dotted key, as --set takes them


def train(*, out: PathLike, system: str | None = None, **options: Unpack[Options]) -> Run:
    """Train a recogniser into `out`. The same call resumes it."""
    run = Run(Path(out))
    train_system(_configure({**options, "system": system}), run)
    return run


def experiment(
    *, out: PathLike, systems: str | Sequence[str] = "all", **options: Unpack[Options]
) -> str:
    """Train and score `systems`, write results and a report into `out`, and return the table."""
    names = systems.split(",") if isinstance(systems, str) else systems
    names = list(SYSTEMS) if [name.lower() for name in names] == ["all"] else names
    chosen = list(dict.fromkeys(map(get_system, names)))
    return run_experiment(_configure({**options}), Run(Path(out)), chosen)


def adapt(
    model: PathLike, *, text: PathLike | Sequence[PathLike], out: PathLike, seed: int = 0
) -> Run:
    """Teach a bridge model the words of `text`. The model itself is left as it is."""
    run, paths = Run(Path(out)), [text] if isinstance(text, str | os.PathLike) else text
    adapt_model(os.fspath(model), [Path(path) for path in paths], run, seed)
    return run


def _configure(options: dict[str, Any]) -> Config:
    file, settings = options.pop("config", None), options.pop("settings", None) or {}
    flags = {
        f"data.{name}" if name in DATA_OPTIONS else name: value
        for name, value in options.items()
        if value is not None
    }
    return load_config({**flags, **settings}, file and Path(file), _preset_for_hardware)


def _preset_for_hardware() -> str:
    if not torch.cuda.is_available():
        note("No GPU was found, so --preset auto takes cpu.")
        return "cpu"
    gigabytes = torch.cuda.get_device_properties(0).total_memory / 1e9
    preset = "gpu" if gigabytes >= GPU_PRESET_GIGABYTES else "cpu"
    note(f"The GPU has {gigabytes:.0f} GB, so --preset auto takes {preset}, and trains on the GPU.")
    return preset

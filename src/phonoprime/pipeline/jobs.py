"""The library's entry points for training. Their arguments are the commands' flags."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

from phonoprime.config.load import load_config
from phonoprime.config.schema import ComputeSettings, Config
from phonoprime.models.hardware import memory_bytes, pick_device
from phonoprime.pipeline.adaptation import adapt_model
from phonoprime.pipeline.experiment import run_experiment
from phonoprime.pipeline.launch import on_devices
from phonoprime.pipeline.run_folder import Run
from phonoprime.pipeline.systems import SYSTEMS, get_system
from phonoprime.pipeline.training_run import train_system
from phonoprime.progress import note
from phonoprime.training.ranks import under_torchrun

PathLike = str | os.PathLike[str]

# For the paper's backbones, in GB: what several devices divide, and what each needs besides.
SHARED_GIGABYTES, OWN_GIGABYTES = 35, 18
LORA_GIGABYTES = 22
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
    devices: int | None
    config: PathLike | None
    settings: Mapping[str, Any] | None  # by dotted key, as --set takes them


def train(*, out: PathLike, system: str | None = None, **options: Unpack[Options]) -> Run:
    """Train a recogniser into `out`. The same call resumes it."""
    run, config = Run(Path(out)), _configure({**options, "system": system})
    on_devices(partial(train_system, config, run), config.compute)
    return run


def experiment(
    *, out: PathLike, systems: str | Sequence[str] = "all", **options: Unpack[Options]
) -> str:
    """Train and score `systems`, write results and a report into `out`, and return the table."""
    names = systems.split(",") if isinstance(systems, str) else systems
    names = list(SYSTEMS) if [name.lower() for name in names] == ["all"] else names
    chosen = list(dict.fromkeys(map(get_system, names)))
    config = _configure({**options})
    return on_devices(partial(run_experiment, config, Run(Path(out)), chosen), config.compute)


def adapt(
    model: PathLike, *, text: PathLike | Sequence[PathLike], out: PathLike, seed: int = 0
) -> Run:
    """Teach a bridge model the words of `text`. The model itself is left as it is."""
    run, paths = Run(Path(out)), [text] if isinstance(text, str | os.PathLike) else text
    adapt_model(os.fspath(model), [Path(path) for path in paths], run, seed)
    return run


def _configure(options: dict[str, Any]) -> Config:
    file, settings = options.pop("config", None), options.pop("settings", None) or {}
    keys = {name: f"data.{name}" for name in DATA_OPTIONS} | {"devices": "compute.devices"}
    flags = {keys.get(name, name): value for name, value in options.items() if value is not None}
    return load_config({**flags, **settings}, file and Path(file), _preset_for_hardware)


def _preset_for_hardware(compute: ComputeSettings) -> str:
    if (device := pick_device(compute.device)).type == "cpu":
        note("No GPU is in use, so --preset auto takes cpu.")
        return "cpu"
    devices = int(os.environ["WORLD_SIZE"]) if under_torchrun() else compute.devices
    gigabytes = memory_bytes(device) / 1e9
    preset = preset_for_gpus(devices, gigabytes)
    note(f"With {devices} GPU(s) of {gigabytes:.0f} GB, --preset auto takes {preset}.")
    return preset


def preset_for_gpus(devices: int, gigabytes: float) -> str:
    if gigabytes >= SHARED_GIGABYTES / devices + OWN_GIGABYTES:
        return "gpu"
    return "gpu-lora" if gigabytes >= LORA_GIGABYTES else "cpu"

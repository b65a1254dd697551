"""Combine a preset, a TOML file and overrides, each later one winning, into a `Config`."""

import difflib
import tomllib
from collections.abc import Callable, Mapping
from functools import reduce
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from phonoprime.config.schema import COMPACT_LLM, ComputeSettings, Config
from phonoprime.errors import PhonoprimeError, unknown_name
from phonoprime.text.files import read_lines

Tree = dict[str, Any]

PRESETS = ("auto", "cpu", "gpu", "gpu-lora", "paper", "tiny")
PATH_KEYS = {"data": ("speech", "text", "dev", "test", "lexicon"), "compute": ("store",)}
LIST_KEYS = ("text", "test")


class _Compute(BaseModel):
    """The one section that is read before the preset is known."""

    compute: ComputeSettings


def load_config(
    overrides: Mapping[str, Any], file: Path | None, choose_preset: Callable[[ComputeSettings], str]
) -> Config:
    """`overrides` maps dotted keys to values; `choose_preset` decides what `auto` means."""
    layers = [_read_file(file)] if file else []
    layers += [_nest(key, value) for key, value in overrides.items()]
    user: Tree = reduce(_merge, map(_tidy, layers), {})
    name = str(user.pop("preset", "auto")).lower()
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    try:
        if name == "auto":
            name = choose_preset(
                _Compute.model_validate({"compute": user.get("compute", {})}).compute
            )
        return _with_preset(name, user)
    except ValidationError as error:
        raise PhonoprimeError(_explain(error, file)) from None


def _with_preset(name: str, user: Tree) -> Config:
    preset = read_preset(name)
    # A rate that suits a small model trained from scratch would wreck a pretrained one.
    for_pretrained_llm = preset.pop("with_pretrained_llm", {})
    llm = _merge(preset, user)["llm"]
    if isinstance(llm, dict) and llm["name"] != COMPACT_LLM:
        preset = _merge(preset, for_pretrained_llm)
    return Config.model_validate(_merge(preset, user) | {"preset": name})


def read_preset(name: str) -> Tree:
    text = (resources.files("phonoprime.config") / "presets" / f"{name}.toml").read_text("utf-8")
    preset = tomllib.loads(text)
    return _merge(read_preset(preset.pop("extends")), preset) if "extends" in preset else preset


def parse_assignment(assignment: str) -> tuple[str, Any]:
    """Read `key=value`. A list is TOML; any other value takes the type of its setting."""
    key, equals, value = (part.strip() for part in assignment.partition("="))
    if not key or not equals:
        raise PhonoprimeError(f"--set {assignment}: write it as key=value, like p2g.epochs=2")
    if not value.startswith(("[", '"', "'")):
        return key, None if value.lower() == "none" else value
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        raise PhonoprimeError(f'--set {assignment}: write a list as ["a", "b"]') from None


def _read_file(file: Path) -> Tree:
    try:
        tree = _tidy(tomllib.loads("\n".join(line for _, line in read_lines(file))))
        for section, keys in PATH_KEYS.items():
            values = tree.get(section)
            if isinstance(values, dict):
                values |= {key: _beside(file, values[key]) for key in keys if key in values}
    except ValueError as error:
        raise PhonoprimeError(
            f"{file}: {error}. Write TOML, with text in quotes and Windows paths in 'single' ones."
        ) from None
    return tree


def _beside(file: Path, value: Any) -> Any:
    """A path in a file counts from that file, wherever the command is run."""
    if isinstance(value, list):
        return [_beside(file, item) for item in value]
    if isinstance(value, str) and not value.isprintable():
        raise ValueError(f"a backslash was read as an escape in the path {value!r}")
    if isinstance(value, str):
        return file.parent / Path(value.replace("\\", "/")).expanduser()
    return value


def _tidy(tree: Mapping[str, Any]) -> Tree:
    tidy: Tree = {}
    for key, value in tree.items():
        key = key.lower().replace("-", "_")
        if key in tidy:
            raise ValueError(f"'{key}' is set twice")
        if key in LIST_KEYS and isinstance(value, str | Path):
            value = [value]
        tidy[key] = _tidy(value) if isinstance(value, Mapping) else value
    return tidy


def _nest(dotted_key: str, value: Any) -> Tree:
    first, dot, rest = dotted_key.partition(".")
    return {first: _nest(rest, value) if dot else value}


def _merge(base: Tree, update: Tree) -> Tree:
    merged = dict(base)
    for key, value in update.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def setting_names(model: type[BaseModel] = Config, prefix: str = "") -> list[str]:
    names = []
    for name, field in model.model_fields.items():
        section = field.annotation
        if isinstance(section, type) and issubclass(section, BaseModel):
            names += setting_names(section, f"{prefix}{name}.")
        else:
            names.append(prefix + name)
    return names


def _explain(error: ValidationError, file: Path | None) -> str:
    # A misspelt key also makes the right one missing, so the misspelling is the cause to name.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    key = ".".join(map(str, problem["loc"]))
    where = f" (in {file} or --set)" if file else ""
    if problem["type"] == "extra_forbidden":
        names = setting_names()
        if isinstance(problem["input"], dict) and problem["input"]:
            key += f".{next(iter(problem['input']))}"
        misplaced = [name for name in names if name.endswith(f".{key}")]
        nearest = misplaced or difflib.get_close_matches(key, names, n=1, cutoff=0)
        return f"unknown setting '{key}'{where}. Did you mean '{nearest[0]}'?"
    if problem["type"] == "missing":
        flag = "--speech and --language" if key == "data" else f"--{problem['loc'][-1]}"
        return f"'{key}' is not set. Give {flag}, or set it in a --config file."
    if problem["type"] == "value_error":
        return f"section '{key}'{where}: {problem['ctx']['error']}."
    return f"setting '{key}'{where} is {problem['input']!r}. {problem['msg']}."

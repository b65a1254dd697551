"""Imports that need care: optional packages, and those that bring in onnxruntime."""

import importlib
import os
import shlex
import sys
from types import ModuleType

from phonoprime.errors import PhonoprimeError


def import_without_telemetry(module: str) -> ModuleType:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reads it as it loads
    return importlib.import_module(module)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_without_telemetry(module)
    except ImportError as error:
        # This very interpreter: under ./run, a bare pip belongs to another environment.
        command = f'{shlex.quote(sys.executable)} -m pip install "phonoprime[{extra}]"'
        raise PhonoprimeError(f"this needs the {extra} extra ({error}). Run: {command}") from None

"""Speech recognisers from a few hours of transcribed speech and plenty of plain text."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phonoprime.errors import PhonoprimeError

if TYPE_CHECKING:
    from phonoprime.pipeline.jobs import adapt, experiment, train
    from phonoprime.recognition.recognizer import Recognizer, load

__all__ = ["PhonoprimeError", "Recognizer", "adapt", "experiment", "load", "train"]

# Imported on first use: torch takes seconds, and several commands never need it.
_MODULES = {
    **dict.fromkeys(["adapt", "experiment", "train"], "phonoprime.pipeline.jobs"),
    **dict.fromkeys(["Recognizer", "load"], "phonoprime.recognition.recognizer"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'phonoprime' has no attribute '{name}'")
    return getattr(import_module(_MODULES[name]), name)

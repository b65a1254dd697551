"""Find pretrained backbones on disk or on the Hugging Face Hub."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import ModelCard, snapshot_download
from huggingface_hub.utils.tqdm import tqdm

from phonoprime.errors import PhonoprimeError
from phonoprime.storage import digest, file_digest

CARD = "README.md"
MODEL_FILES = ["*.json", "*.txt", "*.model", "*.safetensors", CARD]
OLDER_WEIGHTS = ["pytorch_model*.bin"]


@dataclass(frozen=True)
class Pretrained:
    name: str
    folder: Path

    @cached_property
    def revision(self) -> str:
        """By content, so that an edit to the model's card on the Hub retrains nothing."""
        patterns = [p for p in MODEL_FILES + OLDER_WEIGHTS if p != CARD]
        files = sorted({path for pattern in patterns for path in self.folder.glob(pattern)})
        return digest((path.name, file_digest(path)) for path in files)

    @property
    def licence(self) -> str:
        card = self.folder / CARD
        stated = card.is_file() and ModelCard.load(card, ignore_metadata_errors=True).data.license
        return stated or "not stated"

    def config(self) -> Any:
        try:
            return transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise self.unusable(error) from None

    def load(self, model_class: Any, **options: Any) -> tuple[Any, set[str]]:
        """Return the model in fp32, and the names of the tensors that its files lack."""
        # Transformers would list every unused tensor, such as Whisper's whole decoder.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model, report = model_class.from_pretrained(
                self.folder, dtype=torch.float32, output_loading_info=True, **options
            )
        except (OSError, ValueError) as error:
            raise self.unusable(error) from None
        return model, set(report["missing_keys"])

    def require_complete(self, missing: set[str]) -> None:
        if missing:
            raise self.unusable(f"its weights lack the tensor {min(missing)}")

    def unusable(self, cause: object) -> PhonoprimeError:
        return PhonoprimeError(
            f"cannot use the model '{self.name}': {_first_line(cause)}. "
            "Name a complete model in the Hugging Face format."
        )


class _SlowBar(tqdm):
    """Shows nothing for a model that is already on disk."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"delay": 2, "leave": False})


def find_pretrained(name: str) -> Pretrained:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = download(name, MODEL_FILES)
        if not any(folder.glob("*.safetensors")):
            folder = download(name, MODEL_FILES + OLDER_WEIGHTS)
    return Pretrained(name, folder)


def download(name: str, patterns: list[str]) -> Path:
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, tqdm_class=_SlowBar))
    except Exception as error:  # the hub client raises its transport's errors as well as its own
        raise PhonoprimeError(
            f"'{name}' is not a folder, and could not be downloaded from the Hugging Face Hub "
            f"({_first_line(error)}). Check the name and the network, or give a local folder."
        ) from None


def _first_line(cause: object) -> str:
    return str(cause).strip().partition("\n")[0].rstrip(".")

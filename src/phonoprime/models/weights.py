"""Tensors by name, to and from safetensors files."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from phonoprime.errors import PhonoprimeError
from phonoprime.storage import replacing


def tensors_of(module: nn.Module) -> dict[str, Tensor]:
    """A module's live state, with a tied tensor under its first name only."""
    first_names: dict[int, tuple[str, Tensor]] = {}
    for name, tensor in module.state_dict(keep_vars=True).items():
        first_names.setdefault(id(tensor), (name, tensor))
    return dict(first_names.values())


def trainable_tensors(module: nn.Module) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in module.named_parameters() if tensor.requires_grad}


def save_tensors(path: Path, tensors: Mapping[str, Tensor], note: str = "") -> None:
    plain = {name: tensor.detach().contiguous() for name, tensor in tensors.items()}
    try:
        with replacing(path) as draft:
            draft.touch()
            usual_mode = draft.stat().st_mode
            save_file(plain, draft, metadata={"note": note})
            draft.chmod(usual_mode)  # safetensors leaves a file that only its owner can read
    except SafetensorError as error:
        raise PhonoprimeError(
            f"cannot write {path}: {error}. Free some disk space and run the same command again."
        ) from None


def load_tensors(path: Path) -> tuple[dict[str, Tensor], str]:
    """Return a file's tensors and its note."""
    try:
        with safe_open(path, framework="pt") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return tensors, (file.metadata() or {}).get("note", "")
    except (SafetensorError, OSError) as error:
        raise PhonoprimeError(
            f"{path} is missing, truncated or damaged ({error}). Restore it from a whole copy."
        ) from None


@torch.no_grad()
def copy_into(targets: Mapping[str, Tensor], sources: Mapping[str, Tensor], origin: Path) -> None:
    """Fill every target from the source of the same name, or say which one is wrong."""
    for name, target in targets.items():
        if name not in sources:
            raise PhonoprimeError(
                f"{origin} lacks the tensor {name}. Restore it from a whole copy."
            )
        if sources[name].shape != target.shape:
            raise PhonoprimeError(
                f"{origin}: the tensor {name} has shape {list(sources[name].shape)}, not "
                f"{list(target.shape)}. The files belong to different models; restore the folder."
            )
        target.copy_(sources[name])

"""Tensors by name, to and from safetensors files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from phonoprime.errors import PhonoprimeError
from phonoprime.storage import replacing

LARGE_WEIGHTS = 50_000_000  # between the compact LM and the smallest pretrained ones


def is_large(module: nn.Module, ignoring: Iterable[nn.Module] = ()) -> bool:
    ignored = set(nn.ModuleList(ignoring).parameters())
    return sum(w.numel() for w in module.parameters() if w not in ignored) > LARGE_WEIGHTS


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


def tensor_named(name: str, tensors: Mapping[str, Tensor], origin: Path) -> Tensor:
    if name not in tensors:
        raise PhonoprimeError(f"{origin} lacks the tensor {name}. Restore it from a whole copy.")
    return tensors[name]


@torch.no_grad()
def copy_into(targets: Mapping[str, Tensor], sources: Mapping[str, Tensor], origin: Path) -> None:
    """Fill every target from the source of the same name, or say which one is wrong."""
    for name, target in targets.items():
        source = tensor_named(name, sources, origin)
        if source.shape != target.shape:
            raise PhonoprimeError(
                f"{origin}: the tensor {name} has shape {list(source.shape)}, not "
                f"{list(target.shape)}. The files belong to different models; restore the folder."
            )
        target.copy_(source)

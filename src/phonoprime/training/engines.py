"""Where a model's weights and gradients live: in one process, copied (DDP) or sharded (FSDP2)."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from phonoprime.config.schema import ComputeSettings
from phonoprime.models.hardware import device_of, memory_bytes
from phonoprime.models.weights import trainable_tensors
from phonoprime.training import ranks
from phonoprime.training.memory import state_bytes, transformer_layers

MAX_COPIED_SHARE = 0.6  # of a device's memory; the rest is for activations


class Root(nn.Module):
    """DDP and FSDP2 must see each use of the weights as one module's forward pass."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward[Result](self, work: Callable[[], Result]) -> Result:
        return work()


class Engine:
    """One process. Gradients are averaged over the processes, as DDP and FSDP2 do."""

    name = "one process"
    in_lockstep = False  # whether each forward pass needs all the processes
    shards = 1

    def __init__(self, model: nn.Module) -> None:
        self.model, self.root = model, Root(model)
        self.weights = trainable_tensors(model)

    def clear_gradients(self) -> None:
        for weight in self.weights.values():
            weight.grad = None

    def accumulate(self, loss_of: Callable[[], Tensor]) -> Tensor:
        loss = self.root(loss_of)
        if loss.requires_grad:
            loss.backward()
        return loss.detach()

    def combine_gradients(self) -> None:
        """Afterwards every weight has a gradient: zero, if layerdrop skipped it."""
        for weight in self.weights.values():
            if weight.grad is None:
                weight.grad = torch.zeros_like(weight)

    def evaluate[Result](self, work: Callable[[], Result]) -> Result:
        """Run work in which each process may call the model as often as it needs."""
        return work()

    def release(self) -> None:
        """Leave whole weights in the model's original parameters."""


class Copied(Engine):
    """Only a last, empty pass communicates, so a process can split or retry its share alone."""

    name = "DDP"

    def __init__(self, model: nn.Module) -> None:
        super().__init__(model)
        self.ddp = nn.parallel.DistributedDataParallel(self.root, gradient_as_bucket_view=True)

    def clear_gradients(self) -> None:
        self.root.zero_grad(set_to_none=False)  # they are views of DDP's buckets

    def combine_gradients(self) -> None:
        self.ddp(lambda: 0 * sum(weight.sum() for weight in self.weights.values())).backward()


class Sharded(Engine):
    """Trained weights, their gradients and Adam's state are sharded; frozen weights stay whole."""

    name = "FSDP2"
    in_lockstep = True

    def __init__(self, model: nn.Module) -> None:
        from torch.distributed.device_mesh import init_device_mesh
        from torch.distributed.fsdp import fully_shard

        super().__init__(model)
        self.shards, self.originals = ranks.count(), self.weights
        self.places = [
            (module, name, weight)
            for module in model.modules()
            for name, weight in module.named_parameters(recurse=False)
        ]
        options: dict[str, Any] = {
            "mesh": init_device_mesh(device_of(model).type, (self.shards,)),
            "ignored_params": {w for w in model.parameters() if not w.requires_grad},
        }
        self.layers = [layer for layer in transformer_layers(model) if trainable_tensors(layer)]
        for unit in [*self.layers, self.root]:
            fully_shard(unit, **options)
        for original in self.originals.values():
            original.data = original.new_empty(0)
        self.weights = trainable_tensors(model)

    def evaluate[Result](self, work: Callable[[], Result]) -> Result:
        def with_whole_layers() -> Result:
            for layer in self.layers:
                layer.set_reshard_after_forward(False)
                layer.unshard()
            return work()

        result = self.root(with_whole_layers)
        for layer in self.layers:
            layer.set_reshard_after_forward(True)
        units: list[Any] = [*self.layers, self.root]
        for unit in units:
            unit.reshard()
        return result

    def release(self) -> None:
        self.clear_gradients()
        for name, original in self.originals.items():
            original.data = whole(self.weights[name].detach())
        for module, name, original in self.places:
            module.register_parameter(name, original)


def whole(tensor: Any) -> Tensor:
    return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor


def choose_engine(model: nn.Module, compute: ComputeSettings) -> Engine:
    if ranks.count() == 1:
        return Engine(model)
    room = MAX_COPIED_SHARE * min(ranks.gather(memory_bytes(device_of(model))))
    fits = state_bytes(model, shards=1) <= room
    copied = compute.parallel == "ddp" or (compute.parallel == "auto" and fits)
    return Copied(model) if copied else Sharded(model)

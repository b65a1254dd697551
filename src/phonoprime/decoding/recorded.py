"""Steps of decoding recorded as CUDA graphs.

For a few rows, a GPU runs a step's thousands of small kernels far faster than Python starts them.
A recording starts them all at once, but always on the same tensors, so its shapes are fixed.
"""

import copy
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from transformers.cache_utils import DynamicLayer

from phonoprime.decoding.stepper import Stepper
from phonoprime.models.llm import LanguageModel

# A step must not branch on a tensor's value. These are known not to.
RECORDABLE_MODELS = {"llama", "qwen3_5_text"}
RECORDABLE_ROPES = {"default", "llama3"}
MIN_ROWS, MAX_ROWS = 4, 128  # more rows keep a GPU busy anyway
MIN_POSITIONS = 256

_recordings: WeakKeyDictionary[LanguageModel, dict[int, RecordedStep]] = WeakKeyDictionary()


class FixedLayer(DynamicLayer):
    """Keys and values of a fixed length, in which `place` says where the next ones go."""

    def __init__(self, filled: Any, rows: int, positions: int, place: Tensor) -> None:
        super().__init__()
        self.__dict__.update(vars(filled))
        self.place = place
        self.keys, self.values = (
            part.new_zeros(rows, part.shape[1], positions, part.shape[3])
            for part in (filled.keys, filled.values)
        )

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        for store, new in (self.keys, keys), (self.values, values):
            store.index_copy_(2, self.place, new.to(store.dtype))
        return self.keys, self.values


def _states(cache: Any) -> Iterator[Tensor]:
    for layer in cache.layers:
        if isinstance(layer, DynamicLayer):
            yield from (layer.keys, layer.values)
        else:
            yield from (*layer.conv_states.values(), *layer.recurrent_states.values())


class RecordedStep:
    """On a CPU the same step runs unrecorded, so that it can be tested there."""

    def __init__(self, stepper: Stepper, rows: int, positions: int) -> None:
        self.rows, self.positions = rows, positions
        self.mask = stepper.mask.new_zeros(rows, positions)
        self.inputs = stepper.mask.new_zeros(2, rows)  # each row's parent, and its token
        self.place = stepper.mask.new_zeros(1)
        cache: Any = stepper.cache
        self.cache = copy.copy(cache)
        self.cache.layers = [self._fixed(layer) for layer in cache.layers]
        self.graph: torch.cuda.CUDAGraph | None = None
        if self.mask.is_cuda:
            self._run(stepper)  # libraries set themselves up at a first call, which cannot be kept
            self.graph = torch.cuda.CUDAGraph()
            # Recordings on one stream would share cuBLAS's scratch memory, and free it for all.
            stream = torch.cuda.Stream()
            with torch.cuda.graph(self.graph, stream=stream, capture_error_mode="thread_local"):
                self._run(stepper)

    def _fixed(self, layer: Any) -> Any:
        if isinstance(layer, DynamicLayer):
            return FixedLayer(layer, self.rows, self.positions, self.place)
        recurrent = copy.deepcopy(layer)
        recurrent.reorder_cache(self.inputs[0])
        return recurrent

    def take_over(self, stepper: Stepper, parents: list[int], length: int) -> None:
        """Copy the stepper's `parents` into the first rows."""
        own_states = [self.mask[:, None], *_states(self.cache)]
        given_states = [stepper.mask[:, None], *_states(stepper.cache)]
        chosen = self.mask.new_tensor(parents)
        for own, given in zip(own_states, given_states, strict=True):
            shared = min(own.shape[2], given.shape[2])
            own.zero_()[: len(parents), :, :shared] = given[chosen, :, :shared]
        self.place.fill_(length)

    def __call__(self, stepper: Stepper, parents: list[int], tokens: list[int]) -> Tensor:
        spare = [0] * (self.rows - len(parents))
        self.inputs.copy_(torch.tensor([parents + spare, tokens + spare]))
        if self.graph:
            self.graph.replay()
        else:
            self._run(stepper)
        return self.log_probs[: len(parents)]

    def _run(self, stepper: Stepper) -> None:
        parents, tokens = self.inputs
        for state in self.mask, *_states(self.cache):
            state.copy_(state.index_select(0, parents))
        positions = self.mask.sum(dim=1, keepdim=True)
        mask = self.mask.index_fill_(1, self.place, 1).bool()[:, None, None]
        device = mask.device.type
        # Autocast frees the casts that it has kept, while a recording would go on reading them.
        with torch.autocast(device, torch.bfloat16, torch.is_autocast_enabled(device), False):
            embeddings = stepper.llm.embed(tokens[:, None])
            self.log_probs, _ = stepper.forward(embeddings, mask, positions, self.cache)
        self.place += 1


class RecordedStepper(Stepper):
    """Moves to a smaller recording as rows finish. Only one at a time may use an LLM."""

    def __init__(
        self, llm: LanguageModel, prompts: Sequence[list[int]], vectors: Tensor | None
    ) -> None:
        super().__init__(llm, prompts, vectors)
        self.length = self.mask.shape[1]
        self.step: RecordedStep | None = None

    def advance(self, rows: list[int], tokens: list[int]) -> None:
        if self.step is None and len(rows) > MAX_ROWS:
            super().advance(rows, tokens)
        else:
            parents, step = [self.slots[row] for row in rows], self._recording(len(rows))
            self.slots = list(range(len(rows)))
            if step is not self.step:
                step.take_over(self, parents, self.length)
                self.step, self.cache, self.mask, parents = step, step.cache, step.mask, self.slots
            self.log_probs = step(self, parents, tokens)
        self.length += 1

    def _recording(self, count: int) -> RecordedStep:
        recordings, rows = _recordings[self.llm], _power_of_two(max(count, MIN_ROWS))
        if rows not in recordings or recordings[rows].positions <= self.length:
            positions = _power_of_two(max(self.length + 1, MIN_POSITIONS))
            recordings[rows] = RecordedStep(self, rows, positions)
        return recordings[rows]


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


def record_steps(llm: LanguageModel) -> None:
    """For an LLM whose weights will not change again."""
    config = llm.network.config
    known = config.model_type in RECORDABLE_MODELS
    if known and config.rope_parameters["rope_type"] in RECORDABLE_ROPES:
        _recordings.setdefault(llm, {})


def fastest_stepper(
    llm: LanguageModel, prompts: Sequence[list[int]], vectors: Tensor | None
) -> Stepper:
    return (RecordedStepper if llm in _recordings else Stepper)(llm, prompts, vectors)

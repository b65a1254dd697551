"""Keys and values that grow and reorder in place, where transformers' cache is copied each step."""

from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import DynamicLayer

SPARE_POSITIONS = 32


class RoomyLayer(DynamicLayer):
    """`keys` and `values` are views of larger stores: rows, heads, positions, width."""

    def __init__(self, filled: Any) -> None:
        super().__init__()
        self.__dict__.update(vars(filled))
        self.stores: list[Tensor] = [filled.keys, filled.values]
        self.rows, self.length = filled.keys.shape[0], filled.keys.shape[2]

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        start = self.length
        self._resize(self.rows, start + keys.shape[2])
        self.keys[:, :, start:], self.values[:, :, start:] = keys, values
        return self.keys, self.values

    def move(self, sources: Tensor, targets: Tensor, rows: int) -> None:
        """Copy some rows onto others, then keep the first `rows`."""
        if rows > self.rows:
            self._resize(rows, self.length)
        if len(sources):
            for part in self.keys, self.values:
                part.index_copy_(0, targets, part.index_select(0, sources))
        self.rows = rows

    def _resize(self, rows: int, length: int) -> None:
        if rows > self.stores[0].shape[0] or length > self.stores[0].shape[2]:
            self.stores = [self._enlarged(store, rows, length) for store in self.stores]
        self.rows, self.length = rows, length
        self.keys, self.values = (store[:rows, :, :length] for store in self.stores)

    def _enlarged(self, store: Tensor, rows: int, length: int) -> Tensor:
        larger = store.new_empty(rows, store.shape[1], length + SPARE_POSITIONS, store.shape[3])
        larger[: self.rows, :, : self.length] = store[: self.rows, :, : self.length]
        return larger


def make_roomy(cache: Any) -> None:
    """Recurrent and sliding-window layers stay as they are."""
    for index, layer in enumerate(cache.layers):
        if type(layer) is DynamicLayer and layer.get_seq_length():
            cache.layers[index] = RoomyLayer(layer)


def place_rows(parents: list[int]) -> list[int]:
    """A slot for each new row, given its parent's. As many as possible stay where they are."""
    heirs = {slot: row for row, slot in enumerate(parents) if slot < len(parents)}
    free = (slot for slot in range(len(parents)) if slot not in heirs)
    return [slot if heirs.get(slot) == row else next(free) for row, slot in enumerate(parents)]


def reorder(cache: Any, sources: Tensor) -> None:
    """Give each slot what slot `sources[slot]` held."""
    moved = (sources != torch.arange(len(sources), device=sources.device)).nonzero()[:, 0]
    origins = sources[moved]
    for layer in cache.layers:
        if isinstance(layer, RoomyLayer):
            layer.move(origins, moved, len(sources))
        else:
            layer.reorder_cache(sources)

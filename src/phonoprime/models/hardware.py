"""The device, the precision that is fast on it, and the allocator."""

import ctypes
import os
import platform
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import psutil
import torch
from torch import nn

from phonoprime.errors import PhonoprimeError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h
CACHED_KERNELS = 128


def pick_device(name: str = "auto") -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise PhonoprimeError("PyTorch sees no CUDA device. Install its CUDA build, or use 'cpu'.")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":
        # cuDNN's attention builds a plan for each new length, which costs more than a whole step.
        torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device(name)


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def memory_bytes(device: torch.device) -> float:
    """A GPU's own memory, or this process's share of the machine's."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    return psutil.virtual_memory().total / int(os.environ.get("LOCAL_WORLD_SIZE", 1))


@cache
def has_bf16(device_type: str) -> bool:
    """Emulated bf16 is several times slower than fp32, so only the native kind counts."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def autocast(device: torch.device, wanted: bool = True) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and has_bf16(device.type))


def keep_freed_pages() -> None:
    """Stop glibc returning each large tensor to the kernel, only to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def return_freed_pages() -> None:
    """Between batches of a long job, so that gaps in the heap do not add up."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def bound_kernel_caches() -> None:
    """oneDNN keeps code for each length that it meets, which over hours of audio is a gigabyte."""
    for name in "ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY":
        os.environ.setdefault(name, str(CACHED_KERNELS))

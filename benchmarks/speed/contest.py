"""Two sides, each in its own process, take turns at the same work."""

import multiprocessing
import resource
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from statistics import median

import torch

from benchmarks.inputs import Result
from phonoprime.models.hardware import has_bf16, pick_device

TURNS, PROFILED_OPERATORS, NAME_LENGTH = 3, 8, 80
DEVICE = pick_device()
DTYPE = torch.bfloat16 if has_bf16(DEVICE.type) else torch.float32

Turn = Callable[[], Result | None]  # does the work once, and may report on it
Side = Callable[[], Turn]  # loads the models and warms up

_turn: Turn


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - started


def _set_up(side: Side) -> None:
    global _turn
    _turn = side()


def _take_turn() -> Result:
    report: Result = {}
    report["seconds"] = seconds_of(lambda: report.update(_turn() or {}))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1e3
    if DEVICE.type == "cuda":
        peak = torch.cuda.max_memory_allocated()
    return report | {"peak_gb": round(peak / 1e9, 1)}


def _profile() -> Result:
    """Each operator's own percentage of one more turn. The rest is mostly Python."""
    activity = getattr(torch.profiler.ProfilerActivity, DEVICE.type.upper())
    with torch.profiler.profile(activities=[activity]) as profiler:
        seconds = seconds_of(_turn)
    measure = "self_device_time_total" if DEVICE.type == "cuda" else "self_cpu_time_total"
    own: Counter[str] = Counter()
    for row in profiler.key_averages():
        own[row.key[:NAME_LENGTH]] += getattr(row, measure)
    largest = [("all", own.total()), *own.most_common(PROFILED_OPERATORS)]
    return {name: round(spent / seconds / 1e4) for name, spent in largest}


def _alternate(sides: dict[str, Side]) -> dict[str, list[Result]]:
    """Each side's turns. The last of ours carries a profile."""
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in sides}
        for name, process in processes.items():
            process.submit(_set_up, sides[name]).result()
        turns: dict[str, list[Result]] = {name: [] for name in sides}
        for name in [*sides] * TURNS:
            turns[name].append(processes[name].submit(_take_turn).result())
        if "ours" in sides:
            turns["ours"][-1]["profile"] = processes["ours"].submit(_profile).result()
    return turns


def contest(ours: Side, baseline: Side, amount: float, unit: str, limit: float = 0) -> Result:
    """`limit` is the most units a second that the machine's arithmetic or memory allows."""
    if DEVICE.type == "cuda":  # each side needs all its memory
        turns = _alternate({"ours": ours}) | _alternate({"baseline": baseline})
    else:
        turns = _alternate({"ours": ours, "baseline": baseline})
    rates = {name: [amount / turn.pop("seconds") for turn in own] for name, own in turns.items()}
    ours_rate, baseline_rate = map(median, rates.values())
    result = {"ours": round(ours_rate, 2), "baseline": round(baseline_rate, 2)}
    result |= {"ratio": round(ours_rate / baseline_rate, 2), "unit": unit}
    for name in turns:
        result[f"{name}_turns"] = [round(rate, 2) for rate in rates[name]]
        result |= {f"{name}_{key}": value for key, value in turns[name][-1].items()}
        if limit:
            result[f"{name}_share_of_limit"] = round(median(rates[name]) / limit, 2)
    return result | {"device": DEVICE.type, "dtype": str(DTYPE), "threads": torch.get_num_threads()}


def fastest(modes: dict[str, Callable[[], object]]) -> str:
    return min(modes, key=lambda name: seconds_of(modes[name]))


@cache
def matrix_rate() -> float:
    """Floating-point operations a second."""
    size = 8192 if DEVICE.type == "cuda" else 2048
    square = torch.randn(size, size, dtype=DTYPE, device=DEVICE)
    return 2 * size**3 / min(seconds_of(lambda: square @ square) for _ in range(8))


@cache
def bandwidth() -> float:
    """Bytes read a second."""
    values = torch.ones(2**28, device=DEVICE)
    return values.nbytes / min(seconds_of(values.sum) for _ in range(8))

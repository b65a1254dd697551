"""Run a job on several devices of this machine, through torchrun's own launcher."""

import logging
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from phonoprime.config.schema import ComputeSettings
from phonoprime.errors import PhonoprimeError, RestartNeededError
from phonoprime.models.hardware import pick_device
from phonoprime.progress import note
from phonoprime.training import ranks

JOB_FILE, RESULT_FILE, ERROR_SUFFIX = "job", "result", ".error"
WORKER = "import sys; from phonoprime.pipeline.launch import work; work(*sys.argv[1:])"


def on_devices[Result](job: Callable[[], Result], compute: ComputeSettings) -> Result:
    """Run `job` in one process for each device. Under torchrun those exist already."""
    if compute.devices == 1 or ranks.under_torchrun():
        with ranks.joined(compute.device):
            return job()
    on_gpus = pick_device(compute.device).type == "cuda"
    if compute.devices > (most := torch.cuda.device_count() if on_gpus else os.cpu_count() or 1):
        kind = "GPUs" if on_gpus else "cores, and no GPU in use"
        raise PhonoprimeError(f"--devices is {compute.devices}, but there are {most} {kind}.")
    while True:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / JOB_FILE).write_bytes(pickle.dumps((job, compute)))
            try:
                _launch(folder, compute.devices)
                return pickle.loads((folder / RESULT_FILE).read_bytes())
            except RestartNeededError:
                note("Out of memory: going on from the last checkpoint with smaller micro-batches.")


def work(name: str, parent: str) -> None:
    """One process of a launched job. The launcher reports its error, so that it appears once."""
    folder = Path(name)
    threading.Thread(target=_exit_with, args=(int(parent),), daemon=True).start()
    job, compute = pickle.loads((folder / JOB_FILE).read_bytes())
    torch.set_num_threads(max(1, torch.get_num_threads() // compute.devices))
    if sys.platform == "linux":
        os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = "lo"
    try:
        with ranks.joined(compute.device, (folder / "group").as_uri()):
            result = job()
            if ranks.rank() == 0:
                (folder / RESULT_FILE).write_bytes(pickle.dumps(result))
    except (Exception, KeyboardInterrupt) as error:
        expected = isinstance(error, PhonoprimeError | OSError)
        report = error if expected else RuntimeError(traceback.format_exc())
        (draft := folder / os.environ["RANK"]).write_bytes(pickle.dumps(report))
        draft.rename(draft.with_suffix(ERROR_SUFFIX))
        os._exit(1)  # tidying up would wait for the other processes
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # a gloo thread that outlives the interpreter can abort a finished job


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _launch(folder: Path, processes: int) -> None:
    from torch.distributed.elastic.multiprocessing import DefaultLogsSpecs, SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.launcher.api import LaunchConfig, elastic_launch

    # The processes meet through files: torchrun's usual store listens on every network interface.
    config = LaunchConfig(
        min_nodes=1,
        max_nodes=1,
        nproc_per_node=processes,
        logs_specs=DefaultLogsSpecs(log_dir=str(folder)),
        run_id="phonoprime",
        rdzv_backend="c10d",
        rdzv_endpoint=str(folder / "agents"),
        rdzv_configs={"store_type": "file"},
        local_addr="127.0.0.1",
        max_restarts=0,
    )
    try:
        with _launcher_state():
            elastic_launch(config, sys.executable)("-P", "-c", WORKER, str(folder), os.getpid())
    except SignalException:
        raise KeyboardInterrupt from None
    except ChildFailedError as failure:
        raise _first_cause(
            folder, {rank: f.exitcode for rank, f in failure.failures.items()}
        ) from None


@contextmanager
def _launcher_state() -> Iterator[None]:
    """The launcher is set up through the process's own state, which a library must put back."""
    environment = dict(os.environ)
    handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
    os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        for number, handler in handlers.items():
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)


def _first_cause(folder: Path, exit_codes: dict[int, int]) -> BaseException:
    """When one process fails, the others fail too, for having lost it."""
    paths = sorted(folder.glob(f"*{ERROR_SUFFIX}"), key=lambda path: path.stat().st_mtime_ns)
    errors = [pickle.loads(path.read_bytes()) for path in paths]
    if expected := [error for error in errors if not isinstance(error, RuntimeError)]:
        return expected[0]
    if errors and -signal.SIGKILL not in exit_codes.values():
        return errors[0]
    return PhonoprimeError(
        "a training process was killed, perhaps for lack of memory. "
        "The same command goes on from the last checkpoint."
    )

"""The server's throughput and latency for one client and for sixteen, through OpenAI's client."""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openai

from benchmarks.inputs import Inputs, Result

REQUESTS = 48


def measure(url: str, clips: list[Path], clients: int) -> tuple[list[str], dict[str, float]]:
    api = openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0).audio.transcriptions

    def request(clip: Path) -> tuple[str, float]:
        sent = time.perf_counter()
        return api.create(model="phonoprime", file=clip).text, time.perf_counter() - sent

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        texts, latencies = zip(*pool.map(request, clips), strict=True)
    rate = len(clips) / (time.perf_counter() - started)
    percentiles = {f"p{p}_seconds": round(np.percentile(latencies, p), 2) for p in (50, 90, 99)}
    return list(texts), {"clips_per_second": round(rate, 2), **percentiles}


def serving(inputs: Inputs) -> Iterator[Result]:
    clips = sorted((inputs.corpus("mandarin") / "clips").iterdir())[:REQUESTS]
    command = [sys.executable, "-m", "phonoprime", "serve", inputs.model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr or () if "Listening" in line).split()[-1]
            measure(url, clips[:1], 1)
            (alone, one), (together, sixteen) = (measure(url, clips, n) for n in (1, 16))
        finally:
            server.terminate()
    ratio = round(sixteen["clips_per_second"] / one["clips_per_second"], 2)
    yield {"ours": sixteen, "baseline": one, "ratio": ratio, "same_text": alone == together}

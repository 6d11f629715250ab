"""What a sweep adds to its computing, and what a second worker gains.

Run `python benchmarks/sweeps.py` on a quiet machine with at least two cores.
"""

import argparse
import logging
import multiprocessing
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from unittest import mock

from saddlegym.envs.kernels.compiler import compile_entry
from saddlegym.scenarios import sweep
from saddlegym.scenarios.runner import dispatch
from timing import duration, heading, row

LEARNERS = ["PS-EG", "PS-OGDA", "GOMA", "EG", "OGDA"]


def scenario(cells: int, **settings: Any) -> dict[str, Any]:
    """Random 3×3 games at ten noise levels, with 8 seeds and 40 checkpoints."""
    return {
        "game": {"type": "random-matrix", "rows": 3, "seed": {"grid": range(cells // 10)}},
        "feedback": {"type": "GaussianNoise", "std": {"grid": [n / 10 for n in range(1, 11)]}},
        **settings,
    }


def sweep_seconds(settings: dict[str, Any], executor: Any) -> float:
    """From reading the settings to the saved result."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        sweep(folder=folder, executor=executor, progress=False, **settings)
        return time.perf_counter() - began


@contextmanager
def playing_times() -> Iterator[list[float]]:
    """The processor time in each call of `play`, which is all the stepping and scoring."""
    times, play = [], dispatch.play

    def timed(*arguments: Any) -> Any:
        began = time.thread_time()
        outcome = play(*arguments)
        times.append(time.thread_time() - began)
        return outcome

    with mock.patch.object(dispatch, "play", timed):
        yield times


def compilations(cells: int) -> None:
    """This comes first, while no kernel is loaded."""
    module = sys.modules["saddlegym.envs.kernels.kernel"]  # Its package hides it behind `kernel`.
    with mock.patch.object(module, "compile_entry", wraps=compile_entry) as spy:
        sweep_seconds(scenario(cells, learners=LEARNERS, steps=10, checkpoints=1), None)
    loads = Counter(call.args[0] for call in spy.call_args_list)
    heading("cells", "kernels used", "most compilations or cache loads of one kernel")
    row([f"{cells:,}", len(loads), max(loads.values())])


def overhead(cells: int) -> None:
    sweep_seconds(scenario(10, learners=LEARNERS, steps=10), None)  # Loads the kernels.
    heading(f"{cells:,} cells of 10,000 steps", "threads", "computing", "sweep", "ratio")
    for learners in (LEARNERS, LEARNERS[:1]):
        for threads, pool in ("one", ThreadPoolExecutor(1)), ("default", None):
            with playing_times() as times:
                seconds = sweep_seconds(scenario(cells, learners=learners), pool)
            ratio = f"{seconds / sum(times):.2f}"
            row([", ".join(learners), threads, duration(sum(times)), duration(seconds), ratio])


def processes(workers: int) -> Executor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))


@contextmanager
def dask(workers: int) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=workers, silence_logs=logging.CRITICAL, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


WORKERS: dict[str, Callable[[int], Any]] = {
    "threads": ThreadPoolExecutor,
    "processes": processes,
    "Dask": dask,
}


def scaling(cells: int, kinds: list[str]) -> None:
    settings = scenario(cells, learners=LEARNERS, steps=100_000)
    warm_up = scenario(20, learners=LEARNERS, steps=30_000)
    heading(f"{cells:,} cells of 100,000 steps", "one worker", "two workers", "speed-up")
    for name in kinds:
        seconds = []
        for workers in (1, 2):
            with WORKERS[name](workers) as executor:
                sweep_seconds(warm_up, executor)
                seconds.append(sweep_seconds(settings, executor))
        row([name, *map(duration, seconds), f"{seconds[0] / seconds[1]:.2f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="of compilations, overhead, " + ", ".join(WORKERS))
    parser.add_argument("--cells", type=int, default=100)
    asked = parser.parse_args()
    parts = asked.parts or ["compilations", "overhead", *WORKERS]
    if "compilations" in parts:
        compilations(asked.cells)
    if "overhead" in parts:
        overhead(asked.cells)
    if kinds := [name for name in WORKERS if name in parts]:
        scaling(max(10, asked.cells // 20), kinds)

"""Where batches are played: in this thread, on local threads, or on the user's executor."""

import functools
import pickle
import queue
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import (
    CancelledError,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
from tqdm import tqdm

from ...envs.kernels.threads import THREADS, alone
from .batch import Batch, Outcome, Plan, Report, compiled_seconds, play, uses_kernels

Key = TypeVar("Key")
Task = tuple[Plan, Batch]
Attempt = Outcome | Exception

_LARGE_BYTES = 2**16
_BUNDLE_SECONDS = 0.25
_FEWEST_BUNDLES = 32
_unpacking = threading.Lock()  # Without it, each thread of a worker would unpack its own copy.


class Progress(tqdm):
    """A bar that appears once a job has taken a while, and leaves no thread or line behind."""

    monitor_interval = 0

    def __init__(self, total: int, unit: str, shown: bool) -> None:
        options = {"unit_scale": total > 9999, "delay": 0.5, "leave": False, "miniters": 1}
        super().__init__(total=total, unit=unit, disable=not shown, **options)


def dispatch(
    tasks: Mapping[Key, Task], keep: Callable[[Key, Attempt], None], executor: Any, progress: bool
) -> None:
    """Play the tasks. As each ends, `keep` is given its outcome or its error, in this thread."""
    if not (executor is None or hasattr(executor, "submit")):
        raise TypeError(f"executor must be an Executor or a Dask client, got {executor!r}")
    waiting, stopping, lock = dict(tasks), threading.Event(), threading.Lock()
    futures: dict[Future[list[Attempt]], list[Key]] = {}

    def report(steps: int) -> None:
        if stopping.is_set():
            raise CancelledError
        with lock:
            bar.update(steps)

    native = [key for key in tasks if _is_native(tasks[key])]
    remote = not isinstance(executor, ThreadPoolExecutor | None)
    with ExitStack() as stack:
        bar = stack.enter_context(Progress(sum(map(_steps, tasks.values())), "step", progress))
        try:
            if remote:
                futures.update(_submit_to_workers(tasks, executor, stack))
            elif executor is not None or len(native) > 1:
                pool = executor or stack.enter_context(ThreadPoolExecutor(THREADS))
                work = _attempt_alone if executor or len(native) >= THREADS else attempt
                for key in tasks if executor else native:
                    futures[pool.submit(work, [tasks[key]], report)] = [key]
            for future in _as_completed(list(futures)):
                keys = futures.pop(future)
                for key, outcome in zip(keys, _attempts(future, len(keys)), strict=True):
                    keep(key, outcome)
                    report(remote * _steps(waiting.pop(key)))
        except BaseException:
            stopping.set()
            for future in futures:
                future.cancel()
            raise
        for key, task in waiting.items():
            keep(key, *attempt([task], report))


def attempt(tasks: Sequence[Task], report: Report = lambda steps: None) -> list[Attempt]:
    attempts: list[Attempt] = []
    for plan, batch in tasks:
        try:
            attempts.append(play(plan, batch, report))
        except Exception as error:
            attempts.append(error)
    return attempts


# Where every core has a batch, or the user's executor hands them out, a batch borrows no other.
_attempt_alone = alone()(attempt)


def _submit_to_workers(
    tasks: Mapping[Key, Task], executor: Any, stack: ExitStack
) -> Iterator[tuple[Future[list[Attempt]], list[Key]]]:
    """The plans that share a game are pickled together, once, and each task refers to its own."""
    pool = executor.get_executor(pure=False) if hasattr(executor, "get_executor") else executor
    plans: dict[Any, dict[int, Plan]] = {}
    for plan, _ in tasks.values():
        plans.setdefault(plan.env.unwrapped.game, {})[id(plan)] = plan

    @functools.cache
    def parcel(game: Any) -> Any:
        """The pickle, or for a large one, a Dask future or a file from which workers get it."""
        data = cloudpickle.dumps(plans[game])
        if len(data) > _LARGE_BYTES and pool is not executor:
            # Scattered data would be lost with its worker. The scheduler can run a task again.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                return executor.submit(bytes, data, pure=False)
        if len(data) > _LARGE_BYTES and isinstance(pool, ProcessPoolExecutor):
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "plans"
            path.write_bytes(data)
            return path
        return data

    stack.callback(parcel.cache_clear)
    for keys in _bundles(tasks):
        own = [tasks[key] for key in keys]
        batches = cloudpickle.dumps([(id(plan), batch) for plan, batch in own])
        games = {plan.env.unwrapped.game for plan, _ in own}
        yield pool.submit(_play_bundle, batches, *map(parcel, games)), keys


def _bundles(tasks: Mapping[Key, Task]) -> Iterator[list[Key]]:
    """Group the tasks so that each group takes much longer to play than to send."""
    seconds = {key: _seconds(task) for key, task in tasks.items()}
    enough = min(_BUNDLE_SECONDS, sum(seconds.values()) / _FEWEST_BUNDLES)
    bundle, total = [], 0.0
    for key in tasks:
        bundle.append(key)
        if (total := total + seconds[key]) >= enough:
            yield bundle
            bundle, total = [], 0.0
    if bundle:
        yield bundle


def _play_bundle(batches: bytes, *parcels: bytes | Path) -> list[Attempt]:
    """What a worker runs."""
    plans: dict[int, Plan] = {}
    for parcel in parcels:
        if isinstance(parcel, bytes) and len(parcel) <= _LARGE_BYTES:
            plans |= pickle.loads(parcel)
        else:
            with _unpacking:
                plans |= _unpack_large(parcel)
    attempts = _attempt_alone([(plans[number], batch) for number, batch in pickle.loads(batches)])
    for error in attempts:
        if isinstance(error, Exception):  # A traceback does not survive the way back.
            error.add_note("On the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
    return attempts


@functools.lru_cache(maxsize=4)
def _unpack_large(parcel: bytes | Path) -> dict[int, Plan]:
    return pickle.loads(parcel.read_bytes() if isinstance(parcel, Path) else parcel)


def _as_completed(futures: list[Future[Any]]) -> Iterator[Future[Any]]:
    """It waits in short spells, since on Windows Ctrl-C does not end a wait."""
    done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(done.put)
    for _ in futures:
        future = None
        while future is None:
            with suppress(queue.Empty):
                future = done.get(timeout=0.1)
        yield future


def _attempts(future: Future[list[Attempt]], count: int) -> list[Attempt]:
    """If the executor itself failed, as by losing a process, then so did each of its tasks."""
    try:
        return future.result()
    except CancelledError:
        return [RuntimeError("the executor cancelled it, or lost its scheduler")] * count
    except Exception as error:
        return [error] * count


def _is_native(task: Task) -> bool:
    """Whether it runs no Python code of the user's, which threads could only upset."""
    plan, batch = task
    return plan.env.unwrapped.game.compiled and uses_kernels(plan.env, batch.pair)


def _seconds(task: Task) -> float:
    """A rough guess. Python code may take any time, so it counts as a whole bundle."""
    plan, batch = task
    if not _is_native(task):
        return _BUNDLE_SECONDS
    return len(batch.seeds) * compiled_seconds(plan.env) + 5e-5 * len(plan.checkpoints)


def _steps(task: Task) -> int:
    plan, batch = task
    return plan.env.unwrapped.max_cycles * len(batch.seeds)

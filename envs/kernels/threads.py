"""Share the parts of one task, such as a large product, with other cores.

The caller posts the parts and works through them from the first. Spare threads take them from the
last. So the caller never waits for a thread to arrive, and does it all if none has a core.

Waking a thread takes longer than most parts do. A thread therefore keeps looking for parts, and
goes back to sleep after about half a millisecond without any.
"""

import functools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import numpy as np
from numba import config, types
from numba.extending import intrinsic

from ..arrays import Indices
from .kernel import Routine, bind, callback, helper, kernel
from .native import numba_type

# Does the part with the given number. It must be compiled, and must not raise.
Task = Callable[[int], None]

THREADS: int = config.NUMBA_NUM_THREADS  # pyright: ignore[reportAttributeAccessIssue]
MOST_PARTS = 8

# All the threads of a process meet in `_post`. Its first entries are 1 for each part that is still
# to be taken. The others say whether a task is posted, its address, how many of its parts are
# done, and how many threads are awake.
_IN_USE, _TASK, _DONE, _AWAKE = range(MOST_PARTS, MOST_PARTS + 4)
_post = np.zeros(MOST_PARTS + 4, np.int64)

# A waiting thread looks at `_post` again and again, and each look takes a few nanoseconds. After
# this many, a spare thread goes to sleep and the caller begins to offer its core to others.
_PATIENCE = 2**16
_LOOKS_BETWEEN_YIELDS = 2**9

_alone = ContextVar("alone", default=False)


@contextmanager
def alone() -> Iterator[None]:
    """A task that is bound within this block stays on the thread that calls it."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def in_parts(task: Any, parts: int, worth_sharing: bool) -> Routine:
    """A kernel that does every part of a `Task`, in any order. It cannot be copied or pickled."""
    spare = min(THREADS, parts) - 1
    if _alone.get() or not (spare and worth_sharing):
        return bind(_in_order, task=task, parts=parts)
    posted = {"task": task, "address": task.address, "parts": parts}
    return bind(_share, post=_post, spare=spare, wake=callback(_wake), **posted)


@kernel
def _in_order(*, task: Task, parts: int) -> None:
    for part in range(parts):
        task(part)


@kernel
def _share(
    *, post: Indices, task: Task, address: int, parts: int, spare: int, wake: Routine
) -> None:
    """The caller's side. `address` is that of `task`, and `spare` threads may help with it."""
    for _ in range(spare - _add(post, _AWAKE, 0)):
        wake()
        _add(post, _AWAKE, 1)
    if _swap(post, _IN_USE, 1):  # Another caller has the spare threads.
        for part in range(parts):
            task(part)
        return
    post[_TASK], post[_DONE] = address, 0
    for part in range(parts):
        _swap(post, part, 1)
    for part in range(parts):
        _try_part(post, part)
    looks = 0
    while _add(post, _DONE, 0) < parts:
        looks += 1
        if looks > _PATIENCE:  # The thread that has the last part may be waiting for this core.
            _yield_core()
    _swap(post, _IN_USE, 0)


@kernel
def _serve(*, post: Indices) -> None:
    """A spare thread's side: do parts until none has been posted for a while."""
    looks = 0
    while looks < _PATIENCE:
        for part in range(MOST_PARTS - 1, -1, -1):
            looks = 0 if _try_part(post, part) else looks + 1
            if looks % _LOOKS_BETWEEN_YIELDS == _LOOKS_BETWEEN_YIELDS - 1:
                _yield_core()
    _add(post, _AWAKE, -1)


@helper
def _try_part(post: Indices, part: int) -> bool:
    """Do the part unless it has been taken, and say whether it was done here."""
    if not _swap(post, part, 0):
        return False
    _task_at(post[_TASK])(part)
    _add(post, _DONE, 1)
    return True


def _wake() -> None:
    pool, serve = _pool()
    with suppress(RuntimeError):  # Python is exiting, or may start no more threads.
        pool.submit(serve)


@functools.cache
def _pool() -> tuple[ThreadPoolExecutor, Routine]:
    return ThreadPoolExecutor(THREADS - 1, "saddlegym"), bind(_serve, post=_post)


def _forget_threads() -> None:
    _pool.cache_clear()
    _post[:] = 0


if hasattr(os, "register_at_fork"):  # A forked process has none of its parent's threads.
    os.register_at_fork(after_in_child=_forget_threads)


def _atomic(operation: str) -> Any:
    """A function of `(array, index, value)` for kernels, which returns the entry's old value.

    It changes the entry atomically, so adding 0 is the way to read what another thread has written.
    """

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        data = context.make_array(sig.args[0])(context, builder, args[0]).data
        return builder.atomic_rmw(operation, builder.gep(data, [args[1]]), args[2], "seq_cst")

    signature = types.int64(numba_type(Indices), types.int64, types.int64)
    return intrinsic(lambda typing_context, array, index, value: (signature, generate))


def _task_pointer(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(sig.return_type))

    return numba_type(Task)(types.int64), generate


_add, _swap = _atomic("add"), _atomic("xchg")
_task_at: Any = intrinsic(_task_pointer)
_yield_core: Any = types.ExternalFunction(
    "SwitchToThread" if os.name == "nt" else "sched_yield", types.int32()
)

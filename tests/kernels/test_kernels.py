import copy
import importlib
import os
import pickle
import sys
from collections.abc import Callable

import numba
import numpy as np
import pytest
from saddlegym.envs.arrays import Vector
from saddlegym.envs.kernels import (
    Routine,
    Streams,
    add_normals,
    bind,
    callback,
    generator,
    kernel,
    pick,
)
from support import python


@kernel
def _scale(factor: float, *, values: Vector) -> None:
    if factor < 0:
        raise ValueError("negative factor")
    for i in range(values.size):
        values[i] *= factor


@kernel
def _twice(factor: float, *, scale: Callable[[float], None]) -> None:
    scale(factor)
    scale(factor)


@kernel
def _draw(*, values: Vector, streams: Streams) -> float:
    add_normals(values, 1.0, streams[1])
    return generator(streams[1]).random()


def test_kernels_call_each_other_and_pass_errors_up():
    values = np.ones(3)
    twice = bind(_twice, scale=bind(_scale, values=values))
    twice(3.0)
    assert values.tolist() == [9, 9, 9]
    with pytest.raises(ValueError, match="negative factor"):
        twice(-1.0)


def test_a_kernel_given_a_python_function_is_interpreted():
    calls = []
    bind(_twice, scale=calls.append)(2.0)
    assert calls == [2.0, 2.0]


@kernel
def _then_fill(*, first: Routine, values: Vector) -> None:
    first()
    values[:] = 1.0


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_a_callback_runs_python_within_compiled_code_and_passes_errors_up(error):
    def fail():
        raise error

    values, seen = np.zeros(2), []
    with pytest.raises(error):
        bind(_then_fill, first=callback(fail), values=values)()
    bind(_then_fill, first=callback(lambda: seen.append(values.sum())), values=values)()
    assert (seen, values.sum()) == ([0], 2)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_works_on_its_own_arrays(clone):
    values = np.ones(2)
    copied_values, scale = clone((values, bind(_scale, values=values)))
    scale(2.0)
    assert (values.tolist(), copied_values.tolist()) == ([1, 1], [2, 2])


@pytest.mark.parametrize("values", [np.ones(2, np.float32), np.ones((2, 2)), np.ones(4)[::2]])
def test_an_array_of_another_form_is_refused(values):
    with pytest.raises(TypeError, match="a kernel needs"):
        bind(_scale, values=values)


def test_a_kernel_of_another_signature_is_refused():
    with pytest.raises(TypeError, match="a kernel needs"):
        bind(_twice, scale=bind(_draw, values=np.ones(1), streams=Streams([0, 1])))


def test_draws_are_numpys_bit_for_bit():
    values, numpy = np.zeros(200_000), np.random.Generator(np.random.SFC64(7))
    uniform = bind(_draw, values=values, streams=Streams([0, 7]))()
    assert np.array_equal(values, numpy.standard_normal(values.size))
    assert uniform == numpy.random()


def test_pick_never_chooses_a_weight_of_zero():
    weights = np.array([0, 0.25, 0, 0.75 - 1e-16, 0])
    assert [pick(weights, level) for level in (0, 0.2, 0.25, 1 - 1e-16, 1)] == [1, 1, 3, 3, 3]


CALLEE = """
from saddlegym.envs.kernels import helper
OFFSET, RATE = {offset}, {rate}
@helper
def f(x):
    return {factor} * x + OFFSET
"""
CALLER = """
from saddlegym.envs.kernels import kernel
import callee
@kernel
def g(x: float) -> float:
    return callee.f(x) + callee.RATE
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Holds the two files above, and their cache."""
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(factor=2, offset=0, rate=0))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    return tmp_path


def call_g():
    """g(1) from a fresh import of the files, and whether it had to be compiled."""
    g = importlib.import_module("caller").g
    try:
        return bind(g)(1.0), not g.entry.stats.cache_hits
    finally:
        del sys.modules["caller"], sys.modules["callee"]


def call_g_in_a_new_process(folder, first="", **variables):
    code = f"{first}import caller; from saddlegym.envs.kernels import bind"
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "NUMBA_CACHE_DIR": ""} | variables
    done = python(f"{code}; print(bind(caller.g)(1.0))", cwd=folder, env=environment)
    return float(done.stdout), "compiling" in done.stderr


def test_the_cache_is_used_until_a_callee_in_another_file_is_edited(folder):
    assert call_g() == (2, True)
    assert call_g() == call_g_in_a_new_process(folder) == (2, False)
    for factor, offset, rate in (3, 0, 0), (3, 1, 0), (3, 1, 5):
        (folder / "callee.py").write_text(CALLEE.format(factor=factor, offset=offset, rate=rate))
        assert call_g() == (factor + offset + rate, True)


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_compiled_again_and_mended(folder, damaged):
    call_g()
    (file,) = folder.rglob(damaged)
    file.write_bytes(file.read_bytes()[: 0 if damaged == "*.nbi" else 100])
    assert [call_g(), call_g()] == [(2, True), (2, False)]


def test_kernels_run_where_the_cache_cannot_be_written_whole(folder):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000));"
    assert call_g_in_a_new_process(folder, first=limit) == call_g() == (2, True)


def test_kernels_run_where_no_cache_can_be_written(folder):
    # A file in each folder's place stops even root.
    blocked = folder / "__pycache__"
    blocked.touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert call_g_in_a_new_process(folder, **folders) == (2, True)

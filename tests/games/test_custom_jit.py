import copy
import math
import pickle
import sys
import types

import cloudpickle
import numba
import numpy as np
import pytest
from saddlegym.envs import Ball, CustomGame, GaussianNoise, Reals, SaddleEnv, Simplex
from saddlegym.envs.games.custom.unroll import unrolled
from saddlegym.learners import PSEG
from saddlegym.scenarios import run
from scipy.special import softmax

A = np.array([[1, -2, 0], [3, 1, -1]])  # Integers, which Numba's own `@` refuses.
M = np.array([[2.0, 1], [1, 3]])
LINE = {"x_domain": Reals(1), "y_domain": Reals(1), "jit": True}
RATE = 1.0


def pull(x, matrix=M):
    return np.linalg.solve(matrix, x)


def table(game, **options):
    env = SaddleEnv(game, GaussianNoise(0.1), max_cycles=50)
    return run(env, PSEG(), seeds=3, **options).table.iloc[:, 1:].to_numpy()


def test_it_plays_as_the_python_game_here_and_on_another_process(other_process):
    def dF_dy(x, y):
        x *= 2  # It may change its arguments.
        return x @ A / 2 if y[0] < 2 else y

    functions = {
        "dF_dx": lambda x, y: np.tanh(x) + A @ y,
        "dF_dy": dF_dy,
        "F": lambda x, y: np.log(np.cosh(x)).sum() + x @ A @ y,
        "duality_gap": lambda x, y: x @ x,
    }
    domains = {"x_domain": Ball(2, 1), "y_domain": Simplex(3)}
    game, expected = (
        CustomGame(**functions, **domains, jit=True),
        table(CustomGame(**functions, **domains)),
    )
    assert game.compiled
    assert table(game) == pytest.approx(expected, rel=1e-10)
    assert table(game, executor=other_process) == pytest.approx(expected, rel=1e-10)
    env = SaddleEnv(game)
    env.reset(seed=0)
    for twin in copy.deepcopy(env), pickle.loads(cloudpickle.dumps(env)):
        observations, *_ = twin.step({"primal_0": [0.5, 0], "dual_0": [1, 0, 0]})
        assert observations["dual_0"] == pytest.approx(-A[0] / 2)


def test_a_game_keeps_the_values_with_which_it_was_built(monkeypatch):
    module, shift = types.ModuleType("constants"), np.zeros(1)
    monkeypatch.setitem(sys.modules, "constants", module)
    module.SCALE, module.rate = 1.0, numba.njit(lambda: RATE)

    def build():
        return CustomGame(
            dF_dx=lambda x, y: module.SCALE * module.rate() * x + shift + y,
            dF_dy=lambda x, y: x,
            **LINE,
        )

    first = build()
    monkeypatch.setitem(globals(), "RATE", 2.0)
    module.SCALE, shift[0] = 3.0, 10
    sent = pickle.loads(cloudpickle.dumps(first))
    assert [game.gradients(1, 0)[0][0] for game in (first, sent, build())] == [1, 1, 16]


def test_what_goes_wrong_during_play_is_an_error():
    def dF_dx(x, y):
        if x[0] == 1:
            return x * M[0, int(y[0])]
        if x[0] == 2:
            return np.zeros(2)
        return x + y if x[0] != 3 else x / 0

    game = CustomGame(dF_dx=dF_dx, dF_dy=lambda x, y: x, **LINE)
    assert game.gradients(1, 1)[0] == [1]
    with pytest.raises(IndexError):
        game.gradients(1, 2)
    with pytest.raises(ValueError, match=r"dF_dx must return 1 number"):
        game.gradients(2, 0)
    with pytest.raises(ValueError, match="dF_dx must be finite"):
        game.gradients(3, 0)


def unsupported(x):
    return softmax(x)


def test_what_numba_cannot_compile_is_a_short_error_with_the_line():
    with pytest.raises(TypeError, match="Numba cannot compile dF_dx") as caught:
        CustomGame(dF_dx=lambda x, y: unsupported(x) + y, dF_dy=lambda x, y: x, **LINE)
    line = unsupported.__code__.co_firstlineno + 1
    assert str(caught.value).endswith(f"line {line}: return softmax(x)")
    assert len(str(caught.value)) < 400
    with pytest.raises(TypeError, match="dF_dx must be a def or a lambda"):
        CustomGame(dF_dx=np.add, dF_dy=lambda x, y: x, **LINE)


def in_place(x, y):
    first = total = x[0]
    total += y[0]
    x *= 3
    x[1] -= total
    return x + first


@pytest.mark.parametrize(
    "function",
    [
        in_place,
        lambda x, y: pull(x),
        lambda x, y: x**3 * ~((x > 0) * (y[0] > 0) & np.array([True, False])),
        lambda x, y: x * (y > -1).all() + (x > 0).any(),
        lambda x, y: A @ y - np.dot(M, x) ** 2,
        lambda x, y: np.exp(x - x.max()) / np.exp(x - x.max()).sum() + y.mean(),
        lambda x, y: np.where(x > 0, np.sign(x), -np.abs(y[:2])) + (x < 0.3) * 2,
        lambda x, y: np.clip(x, -0.5, np.inf) / np.linalg.norm(y) + np.maximum(0, x)[::-1],
        lambda x, y: np.array([x[0] * y[2], -1]) + np.concatenate((x, y))[np.array([4, 1])],
        lambda x, y: (np.outer(x, y) * A).sum(axis=1) + np.cumsum(x) + np.zeros_like(x),
    ],
)
def test_unrolled_code_gives_what_numpy_gives(function):
    code = "\n".join(unrolled(function, (2, 3), "out[k]", 2))
    for u in np.random.default_rng(0).standard_normal((10, 1, 5)):
        scope = {"np": np, "inf": math.inf, "k": 0, "out": np.empty((1, 2))}
        exec(code, scope | {"x": u[:, :2], "y": u[:, 2:]})
        assert scope["out"][0] == pytest.approx(function(u[0, :2], u[0, 2:]), rel=1e-13)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x if y[0] > 0 else -x,
        lambda x, y: x * (y > 0).sum(),
        lambda x, y: x * math.exp(y[0]),
        lambda x, y: x * y[np.argmax(y)],
        lambda x, y: x * y[y > 0].sum(),
        lambda x, y: pull(x, M + y[0]),
    ],
)
def test_code_that_needs_values_is_not_unrolled(function):
    assert unrolled(function, (2, 3), "out[k]", 2) is None

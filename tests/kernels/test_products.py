import copy
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from saddlegym.envs import GaussianNoise, MatrixGame, QuadraticGame, SaddleVectorEnv
from saddlegym.envs.kernels import threads
from saddlegym.envs.solvers.algebra.products import Products
from scipy import sparse
from support import uniform_game


def multiplied(products, x, y):
    ay, atx = np.full_like(x, np.nan), np.full_like(y, np.nan)
    products.routine(x, y, ay, atx)()
    return np.hstack([ay, atx])


def whole_numbers(seed, rows, columns, copies):
    """A, x, y and their products, in which nothing is rounded."""
    random = np.random.default_rng(seed)
    shapes = (rows, columns), (copies, rows), (copies, columns)
    a, x, y = (random.integers(-99, 100, shape) for shape in shapes)
    return a * 1.0, x * 1.0, y * 1.0, np.hstack([y @ a.T, -x @ a])


@pytest.mark.parametrize("seed", range(40))
def test_the_products_of_any_shape(seed):
    random = np.random.default_rng(seed)
    shape = random.permutation([random.integers(1, 90), int(2 ** random.uniform(0, 12.5))])
    a, x, y, expected = whole_numbers(seed, *shape, copies=random.choice([1, 2, 5, 33, 70]))
    assert np.array_equal(multiplied(Products(a), x, y), expected)


@pytest.mark.parametrize("shape", [(47, 61), (701, 330), (50, 3001)])
def test_a_copy_is_rounded_alike_whatever_the_threads_and_the_other_copies(shape):
    random = np.random.default_rng(0)
    products = Products(random.normal(size=shape))
    x, y = (random.normal(size=(40, size)) for size in shape)
    x[::2], y[::2] = np.nan, np.inf
    together = multiplied(products, x, y)
    with threads.alone():
        apart = [multiplied(products, x[[k]], y[[k]])[0] for k in range(1, 40, 2)]
    assert np.isfinite(apart).all()
    assert np.array_equal(together[1::2], apart)


def multiply_often(seed):
    a, x, y, expected = whole_numbers(seed, 150, 1300, 1)
    ay, atx = np.empty_like(x), np.empty_like(y)
    multiply = Products(a).routine(x, y, ay, atx)
    for _ in range(300):
        multiply()
        assert np.array_equal(np.hstack([ay, atx]), expected)
        x *= -1
        y *= -1
        expected *= -1


def test_callers_on_many_threads_get_their_own_products():
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(multiply_often, range(3)))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_forked_process_multiplies_without_its_parents_threads():
    multiply_often(0)
    child = multiprocessing.get_context("fork").Process(
        target=multiply_often, args=(1,), daemon=True
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_a_large_environment_plays_on_by_itself(clone):
    game = uniform_game(0, 400, 350)
    env = SaddleVectorEnv(game, GaussianNoise(0.1), num_envs=2)
    env.reset(seed=0)
    twin, random = clone(env), np.random.default_rng(0)
    actions = {"primal_0": random.random((2, 400)), "dual_0": random.random((2, 350))}
    seen = [each.step(actions)[0]["primal_0"] for each in (twin, env)]
    assert np.array_equal(*seen)
    exact = -game.y_domain.project(actions["dual_0"]) @ game.payoff.T
    assert np.std(seen[0] - exact) == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_large_hessian_is_multiplied_through_its_triangle(form):
    random = np.random.default_rng(0)
    root, (x, a) = random.normal(size=(310, 20)), random.normal(size=(2, 310))
    p = root @ root.T + 1000 * np.eye(310)
    gradient, _ = QuadraticGame(a[:, None], P=form(p)).gradients(x, [2.0])
    assert np.allclose(gradient, p @ x + 2 * a, rtol=0, atol=1e-10)


@pytest.mark.parametrize("shape", [(210, 260), (260, 210)])
def test_a_large_games_smoothness_is_its_centred_matrixs_norm(shape):
    random = np.random.default_rng(0)
    core = random.normal(size=shape)
    centred = core - core.mean(axis=0) - core.mean(axis=1, keepdims=True) + core.mean()
    effects = random.normal(size=(shape[0], 1)) + random.normal(size=shape[1])
    assert MatrixGame(core + effects).smoothness() == pytest.approx(
        np.linalg.norm(centred, 2), 1e-12
    )
    assert MatrixGame(effects).smoothness() == 0

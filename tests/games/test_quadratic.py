import itertools
import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from saddlegym.envs import (
    Ball,
    Bounds,
    CappedSimplex,
    GaussianNoise,
    L1Ball,
    QuadraticGame,
    Reals,
    SaddleEnv,
    Simplex,
    make_game,
)
from saddlegym.envs.solvers.algebra import envelope
from saddlegym.envs.solvers.reference import saddle_points
from saddlegym.learners import GOMA, PSEG, PSOGDA
from saddlegym.scenarios import run
from scipy import sparse
from support import Play

DOMAINS = {
    "box": lambda n: Bounds(-np.ones(n), 0.5),
    "simplex": Simplex,
    "capped": lambda n: CappedSimplex(n, 0.4),
    "ball": lambda n: Ball(n, 1),
    "l1": lambda n: L1Ball(n, 1),
    "orthant": lambda n: Bounds(np.zeros(n), np.inf),
    "reals": Reals,
}
NAMED = ["quadratic", "linear-program", "quadratic-program", "ouyang-xu"]
LEARNERS = {"PS-EG": PSEG(), "PS-OGDA": PSOGDA(), "GOMA": GOMA()}


def planted(x_kind, y_kind, seed=0, scale=1.0, form=np.array):
    """A 5 × 4 game with singular P and Q that has a saddle point, and its terms."""
    rng, domains = np.random.default_rng(seed), (DOMAINS[x_kind](5), DOMAINS[y_kind](4))
    a, p, q = rng.normal(size=(5, 4)), rng.normal(size=(3, 5)), rng.normal(size=(2, 4))
    p, q, beyond = p.T @ p, q.T @ q, (rng.normal(size=5), rng.normal(size=4))
    x, y = domains[0].project(beyond[0]), domains[1].project(beyond[1])
    b, c = x - beyond[0] - p @ x - a @ y, y - beyond[1] - q @ y + a.T @ x
    game = QuadraticGame(
        form(scale * a),
        P=form(scale * p),
        Q=form(scale * q),
        b=scale * b,
        c=scale * c,
        x_domain=domains[0],
        y_domain=domains[1],
    )
    return game, (a, p, q, b, c)


def least_loss(hessian, linear, domain, region):
    v = cp.Variable(domain.n)
    ball = [cp.norm(v - region.center) <= region.radius] if region else []
    loss = cp.quad_form(v, hessian, assume_PSD=True) / 2 + linear @ v
    return cp.Problem(cp.Minimize(loss), domain.constraints(v) + ball).solve(solver="CLARABEL")


@pytest.mark.parametrize(("seed", "kinds"), list(enumerate(itertools.product(DOMAINS, repeat=2))))
def test_gap_matches_cvxpy_and_vanishes_at_the_solution(seed, kinds):
    scale, form = 10.0 ** (9 * (seed % 3 - 1)), sparse.csr_array if seed % 2 else np.array
    game, (a, p, q, b, c) = planted(*kinds, seed, scale, form)
    rng = np.random.default_rng(seed + 100)
    x, y = (domain.project(rng.normal(size=domain.n)) for domain in game.domains)
    f, h = x @ p @ x / 2 + b @ x, y @ q @ y / 2 + c @ y
    highest = f - least_loss(q, c - a.T @ x, game.y_domain, game.gap_region[1])
    lowest = least_loss(p, b + a @ y, game.x_domain, game.gap_region[0]) - h
    assert game.objective(x, y) / scale == pytest.approx(f + x @ a @ y - h)
    assert game.gap(x, y) / scale == pytest.approx(highest - lowest, rel=1e-6)
    x, y, _ = game.solve()
    assert game.gap(x, y) / scale < 1e-10
    assert game.residual(x, y) / scale < 1e-11


def test_lipschitz_bounds_the_operator():
    game, (a, p, q, _, _) = planted("reals", "reals")
    norm = np.linalg.norm(np.block([[p, a], [-a.T, q]]), 2)
    assert norm <= game.lipschitz <= 2 * norm


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("hessian", "message"),
    [
        ([[1, 2], [2, 1]], "positive semidefinite.*negative eigenvalue"),
        ([[1e-9, 1.000001e-9], [1.000001e-9, 1e-9]], "positive semidefinite"),
        ([[0, 1], [1, 0]], "positive semidefinite"),
        ([[1, 0], [0, -1e-30]], "positive semidefinite.*-1e-30 at index 1"),
        ([[2, 1], [0, 2]], r"symmetric, but has 1.0 at \[0, 1\] and 0.0 at \[1, 0\]"),
        ([[1, 0, 0], [0, 1, 0]], "shape"),
        ([[1, 0], [0, np.nan]], "finite"),
    ],
)
def test_bad_hessians_are_refused(hessian, message, form):
    for name in "PQ":
        with pytest.raises(ValueError, match=f"{name} must .*{message}"):
            QuadraticGame(np.eye(2), **{name: form(np.array(hessian))})


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n", [3, 40])
def test_a_float32_hessian_is_judged_to_its_own_precision(n, form):
    root, weights = np.split(np.random.default_rng(n).random((n + 1, 2), np.float32) - 0.3, [n])
    for hessian in np.outer(root[:, 0], root[:, 0]), root * abs(weights) @ root.T:
        game = QuadraticGame(np.eye(n), P=form(hessian), x_domain=Simplex(n), y_domain=Ball(n, 1))
        assert abs(game.P - hessian).max() < 1e-6 * abs(hessian).sum(axis=0).max()
        assert game.gap(*game.solve()[:2]) < 1e-10
    with pytest.raises(ValueError, match="negative eigenvalue"):
        QuadraticGame(np.eye(2), P=form(np.float32([[1, 1.00001], [1.00001, 1]])))


def test_every_way_to_write_a_hessian_agrees():
    forms = (
        2,
        [2, 2],
        2 * np.eye(2, dtype=np.uint8),
        2 * sparse.eye(2),
        sparse.coo_array(2 * np.eye(2)),
    )
    values = [QuadraticGame(np.eye(2), P=form).objective([1, 2], [3, 4]) for form in forms]
    assert values == [16] * len(forms)
    with pytest.raises(ValueError, match="Q must be positive semidefinite"):
        QuadraticGame(np.eye(2), Q=-1)


@pytest.mark.parametrize("largest", [0, 10**7])
def test_large_sparse_hessians_are_checked_and_stay_sparse(largest, monkeypatch):
    monkeypatch.setattr(envelope, "_LARGEST_SPARSE", largest)
    n, rng = 600, np.random.default_rng(0)
    root = sparse.random_array((n // 2, n), density=6 / n, rng=rng)
    hessian, a = root.T @ root, sparse.eye_array(n)
    assert sparse.issparse(QuadraticGame(a, P=hessian).P)
    with pytest.raises(ValueError, match="negative eigenvalue"):
        QuadraticGame(a, P=hessian - 0.01 * sparse.diags_array(hessian.diagonal()))


def test_a_large_sparse_game_is_solved_in_little_memory():
    n = 20_000
    a = sparse.diags_array([2.0, 1.0], offsets=[0, 1], shape=(n, n))
    p = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n))
    tracemalloc.start()
    game = QuadraticGame(a, P=p, b=np.ones(n), c=np.ones(n))
    x, y, _ = game.solve()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert abs(p @ x + a @ y + 1).max() + abs(a.T @ x - 1).max() < 1e-11
    assert game.gap(x, y) < 1e-7 < 1 < game.gap(*game.start)
    assert peak < 100e6


@pytest.mark.parametrize(
    ("low", "start", "nearest"),
    [(-np.inf, [5, 1], [3, -1]), (0, [5, 1], [2, 0]), (0, [1.5, 1], [1.25, 0.75])],
)
def test_the_solution_is_the_nearest_to_the_start(low, start, nearest):
    game = QuadraticGame([[1], [1]], c=[2], x_domain=Bounds(low, np.inf), start=(start, [1]))
    x, y, _ = game.solve()  # Any x with x₁ + x₂ = 2 is a solution.
    assert np.append(x, y) == pytest.approx([*nearest, 0], abs=1e-7)
    away = np.hypot(np.linalg.norm(np.subtract(start, nearest)), 1)
    assert game.gap_region[0].radius == pytest.approx(2 * away)


def test_the_nearest_solution_beside_a_player_with_one_point():
    y_domain, orthant = Simplex(1), Bounds(0, np.inf)
    game = QuadraticGame(
        [[1], [1]], P=np.ones((2, 2)), b=[-3, -3], x_domain=orthant, y_domain=y_domain,
        start=([1.5, 1], [1]),
    )  # fmt: skip
    assert game.solve().x == pytest.approx([1.25, 0.75], abs=1e-7)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize("low", [-np.inf, 0])
@pytest.mark.parametrize(("term", "fault"), [("b", "x can lower F"), ("c", "y can raise F")])
def test_a_game_without_a_saddle_point_is_refused(term, fault, low, scale):
    domain, terms = Bounds(low, np.inf), {term: [0, -scale]}
    game = QuadraticGame(
        [[scale, 0], [0, 0]], x_domain=domain, y_domain=domain, name="tilted", **terms
    )
    with pytest.raises(ValueError, match=f"tilted has no saddle point: {fault}"):
        game.gap(*game.start)
    assert game.residual(*game.start) == pytest.approx(scale)


@pytest.mark.parametrize("kinds", [("box", "ball"), ("orthant", "reals")])
def test_a_failing_solver_is_an_error(kinds, monkeypatch):
    def crash(*args, **options):
        raise cp.SolverError

    game, _ = planted(*kinds)
    monkeypatch.setattr(cp.Problem, "solve", crash)
    with pytest.raises(RuntimeError, match="reference solver failed"):
        game.solve()
    monkeypatch.setattr(saddle_points, "minimax", lambda *args: np.full(9, 0.3))
    monkeypatch.setattr("saddlegym.envs.solvers.reference.newton._MOST_STEPS", 0)
    with pytest.raises(RuntimeError, match="its answer has relative residual"):
        game.solve() if game.bounded else game.gap(*game.start)


def test_the_saddle_point_is_solved_when_needed_and_once(monkeypatch):
    calls, solve = [], QuadraticGame.saddle_point
    monkeypatch.setattr(QuadraticGame, "saddle_point", lambda g: calls.append(g) or solve(g))
    bounded, free = planted("box", "ball")[0], make_game("linear-program")
    run(SaddleEnv(bounded, max_cycles=5), PSEG(), seeds=2)
    run(SaddleEnv(free, max_cycles=5, metrics="residual"), PSEG(), seeds=2)
    assert not calls
    run(SaddleEnv(free, max_cycles=5), LEARNERS, seeds=2)
    free.solve()
    assert len(calls) == 1


def test_ouyang_xu_is_the_published_instance():
    game, a = make_game("ouyang-xu"), np.zeros((100, 100))
    for i in range(100):
        a[i, 99 - i] = 1 / 4
        if i <= 98:
            a[i, 98 - i] = -1 / 4
    x, y = np.random.default_rng(0).uniform(-200, 200, (2, 100))
    assert game.objective(x, y) == pytest.approx(x @ a.T @ a @ x - x[-1] / 4 - y @ (a @ x - 1 / 4))
    x, y, _ = game.solve()
    assert x == pytest.approx(np.arange(1, 101), abs=1e-9)
    assert y == pytest.approx(np.full(100, -0.5), abs=1e-9)


@pytest.mark.parametrize("name", NAMED)
def test_named_games_start_away_from_a_solution_within_reach(name):
    game = make_game(name)
    away = np.concatenate(game.solve()[:2]) - np.concatenate(game.start)
    assert 1 < abs(away).max() <= game.distance
    assert game.gap(*game.start) > 1
    assert game.gap(np.zeros(game.x_domain.n), np.zeros(game.y_domain.n)) > 1


@pytest.mark.parametrize("name", NAMED)
def test_default_learners_converge(name):
    game = make_game(name)
    env = SaddleEnv(game, max_cycles=300_000 if name == "ouyang-xu" else 30_000)
    gaps = run(env, LEARNERS, seeds=1, checkpoints=1, regret=False).table.gap
    assert gaps.max() < (0.25 if name == "ouyang-xu" else 0.002) * game.gap(*game.start)


@pytest.mark.parametrize("name", NAMED)
def test_the_environment_and_run_agree(name):
    env = SaddleEnv(make_game(name), GaussianNoise(0.1), max_cycles=60)
    result = run(env, LEARNERS, seeds=[3, 4], checkpoints=[1, 17, 60])
    for label, learner in LEARNERS.items():
        play, rows = Play(env, learner, seed=4), result.table.query("learner == @label & seed == 4")
        for metric in ("gap", "residual"):
            expected = [play.infos[step - 1][metric] for step in rows.step]
            assert list(rows[metric]) == pytest.approx(expected, rel=1e-8)
        assert result.strategies[label][0][1] == pytest.approx(
            play.iterates[-1][: env.game.x_domain.n]
        )


@pytest.mark.parametrize("kinds", [("simplex", "box"), ("orthant", "reals"), ("l1", "ball")])
def test_regret_is_that_of_the_definition(kinds):
    game, (a, p, q, b, c) = planted(*kinds)
    env = SaddleEnv(game, GaussianNoise(0.5), max_cycles=40)
    row = run(env, PSOGDA(), seeds=1, checkpoints=[40]).table.iloc[0]
    xs, ys = np.split(np.array(Play(env, PSOGDA()).played), [5], axis=1)
    x_losses = sum(x @ p @ x / 2 + x @ a @ y + b @ x for x, y in zip(xs, ys, strict=True))
    y_losses = sum(y @ q @ y / 2 - x @ a @ y + c @ y for x, y in zip(xs, ys, strict=True))
    x_best = least_loss(p, b + a @ ys.mean(axis=0), game.x_domain, game.gap_region[0])
    y_best = least_loss(q, c - xs.mean(axis=0) @ a, game.y_domain, game.gap_region[1])
    assert row.primal_regret == pytest.approx(x_losses - 40 * x_best, abs=1e-5)
    assert row.dual_regret == pytest.approx(y_losses - 40 * y_best, abs=1e-5)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("domain", [lambda n: Bounds(0, 1), Simplex, DOMAINS["capped"]])
def test_a_prohibitive_cost_only_removes_its_coordinate(domain, form):
    rng, shared = np.random.default_rng(0), {"P": 1, "Q": 1, "y_domain": Ball(4, 1)}
    a, b = rng.normal(size=(6, 4)), rng.normal(size=5)
    x, y, _ = QuadraticGame(a[:5], b=b, x_domain=domain(5), **shared).solve()
    found = QuadraticGame(form(a), b=[*b, 1e13], x_domain=domain(6), **shared).solve()
    assert [*found.x, *found.y] == pytest.approx([*x, 0, *y], abs=1e-9)


def test_a_huge_term_hides_nothing_in_an_unconstrained_game():
    game = QuadraticGame(np.zeros((2, 1)), P=[1e15, 1], b=[1e15, 1], Q=1)
    assert game.solve().x == pytest.approx([-1, -1])
    with pytest.raises(ValueError, match="no saddle point"):
        QuadraticGame(np.diag([1, 0]), b=[1e12, 1]).solve()


def test_rounding_in_the_terms_of_a_singular_game_is_forgiven():
    game = QuadraticGame([[1, 0, 0], [0, 1, 1]], c=[1, 0, 0.1 + 0.2 - 0.3])
    assert game.solve().x == pytest.approx([1, 0])


def test_terms_that_fade_to_nothing():
    a = sparse.diags_array([2.0, 1.0], offsets=[0, 1], shape=(200, 200))
    b = np.exp(-(np.linspace(-20, 20, 200) ** 2))
    game = QuadraticGame(a, P=1, Q=1, b=b, x_domain=Bounds(-1, 1))
    assert game.residual(*game.solve()[:2]) < 1e-12

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saddlegym.envs import Ball, Bounds, CappedSimplex, L1Ball, Reals, Simplex, check_domain
from support import project_by_sorting

BOUNDED = {
    "simplex": lambda n, size: Simplex(n, total=size),
    "capped": lambda n, size: CappedSimplex(n, cap=size * min(1, 1.7 / n), total=size),
    "tight cap": lambda n, size: CappedSimplex(n, cap=size / n, total=size),
    "box": lambda n, size: Bounds(-size * np.arange(n), size),
    "ball": lambda n, size: Ball(n, size),
    "l1": lambda n, size: L1Ball(n, size),
}
DOMAINS = BOUNDED | {
    "orthant": lambda n, size: Bounds(np.zeros(n), np.inf),
    "reals": lambda n, size: Reals(n),
}
scales = st.integers(-9, 9).map(lambda power: 10.0**power)


def violation(domain, u):
    variable = cp.Variable(domain.n, value=u)
    return max((np.max(c.violation()) for c in domain.constraints(variable)), default=0)


@pytest.mark.parametrize("kind", DOMAINS)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    n=st.integers(1, 40), size=scales, spread=scales, seed=st.integers(0, 999), ties=st.booleans()
)
def test_projection_properties(kind, n, size, spread, seed, ties):
    domain, random = DOMAINS[kind](n, size), np.random.default_rng(seed)
    points = random.standard_normal((6, n))
    points = spread * (points.round() if ties else points)
    projected = domain.project(points)
    v, u = points[0], projected[0]
    tolerance = 1e-12 * (n * size if domain.bounded else spread)

    assert violation(domain, u) <= tolerance
    assert np.abs(domain.project(u) - u).max() <= tolerance
    for other, image in zip(points, projected, strict=True):
        assert np.linalg.norm(u - image) <= np.linalg.norm(v - other) + tolerance
        assert np.linalg.norm(u - image) <= domain.diameter + tolerance
        assert (v - u) @ (image - u) <= tolerance * n * (spread + size)


@pytest.mark.parametrize("kind", DOMAINS)
def test_each_domain_matches_its_constraints(kind):
    check_domain(DOMAINS[kind](7, 2.0), trials=4)


@pytest.mark.parametrize("kind", BOUNDED)
def test_best_responses_to_ties_and_extremes(kind):
    domain, gradient = BOUNDED[kind](5, 2.0), np.array([1.0, -1, 0, -1, 1])
    best = domain.best_response(np.outer([0, 1e-300, 1, 1e300], gradient))
    assert max(violation(domain, point) for point in best) < 1e-12
    assert [domain.linear_gain()(u, gradient) for u in best[1:]] == pytest.approx([0, 0, 0])


@pytest.mark.parametrize("n", [1, 2, 3, 4, 50, 1001])
def test_pivoting_matches_sorting(n):
    for v in np.random.default_rng(n).standard_normal((20, n)) * np.logspace(-3, 2, 20)[:, None]:
        assert Simplex(n).project(v) == pytest.approx(project_by_sorting(v), abs=1e-13)


@pytest.mark.parametrize(
    ("domain", "v", "expected"),
    [
        (Simplex(4), [0.5, 0.2, -0.3, 0.9], [0.3, 0, 0, 0.7]),
        (Simplex(3), [-1, 2, 3], [0, 0, 1]),
        (Simplex(3), [1e17, 0, 0], [1, 0, 0]),
        (Simplex(3), [1e308, 1e308, -1e308], [0.5, 0.5, 0]),
        (CappedSimplex(3, 0.8), [1e17, 0, 0], [0.8, 0.1, 0.1]),
        (CappedSimplex(3, 0.8), [1e17, 1e17, 0], [0.5, 0.5, 0]),
        (Ball(2, 5), [3e200, -4e200], [3, -4]),
        (L1Ball(2, 1), [-1e17, 3], [-1, 0]),
        (Bounds(0, np.inf), [-1, 2, 3], [0, 2, 3]),
    ],
)
def test_known_projections(domain, v, expected):
    assert domain.project(v) == pytest.approx(expected, abs=1e-15)


def test_the_capped_gain_matches_sorting():
    random = np.random.default_rng(0)
    for n in range(1, 60):
        cap, gradient = random.uniform(1 / n, 1), random.standard_normal(n).round(n % 3)
        domain = CappedSimplex(n, cap)
        best = np.sort(gradient) @ np.clip(1 - cap * np.arange(n), 0, cap)
        assert domain.linear_gain()(domain.center, gradient) == pytest.approx(
            gradient.mean() - best
        )


def test_a_long_projection_meets_its_total():
    assert Simplex(100_000, total=316).center.sum() == pytest.approx(316, rel=1e-12)


def test_a_strategy_stays_exactly_as_it_is():
    strategies = np.random.default_rng(0).dirichlet(np.ones(9), 200)
    assert np.array_equal(Simplex(9).project(strategies), strategies)


@pytest.mark.parametrize("kind", DOMAINS)
@pytest.mark.parametrize("n", [3, 5])
def test_kernels_do_not_hide_nan(kind, n):
    points = np.ones((1, n))
    points[0, 1] = np.nan
    DOMAINS[kind](n, 1.0).projection()(points)
    assert np.isnan(points).any()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Simplex(0), "n must be at least 1"),
        (lambda: Simplex(10**12), "GiB of memory"),
        (lambda: Ball(2, -1), "radius must be positive"),
        (lambda: CappedSimplex(4, 0.2), "cap must be at least"),
        (lambda: Bounds([0, 2], [1, 1]), "at coordinate 1"),
        (lambda: Bounds(np.nan, 1), "no number lies between"),
        (lambda: Bounds([0, 0], [1, 1, 1]), "one length"),
        (lambda: Simplex(3).project([1, 2]), "v has 2 coordinates"),
        (lambda: Bounds([0, 0], 1).project([1, 2, 3]), "v has 3 coordinates"),
        (lambda: Reals(1).best_response([1]), "is unbounded"),
        (lambda: Simplex(2).project([1, np.inf]), "must be finite"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize("method", ["regrets", "matched"])
def test_a_ball_has_no_policies(method):
    with pytest.raises(NotImplementedError, match="a Ball has no policies"):
        getattr(Ball(2, 1), method)(np.ones(2), np.ones(2))

import pickle

import numpy as np
import pytest
from saddlegym.envs import Lagrangian, SaddleEnv, planted_program
from saddlegym.learners import PSEG, PSOGDA
from saddlegym.scenarios import run
from scipy import optimize, sparse

PROGRAM = {"A_ub": [[-3, 1, 0], [1, 2, 1]], "b_ub": [6, 4], "A_eq": [[1, 0, -1]], "b_eq": [1]}


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(
    "bounds",
    [None, [], [[]], (-2, 2), [[-2], [2]], (-2, np.nan), [(None, None), (-3, np.nan), (None, 4)]],
)
def test_arguments_mean_what_they_do_in_linprog(bounds, form):
    c, program = [-1, 4, 0.5], PROGRAM | {"A_ub": form(PROGRAM["A_ub"]), "bounds": bounds}
    game, reference = Lagrangian(c, **program), optimize.linprog(c, **program)
    x, y, payoffs = game.solve()
    assert x == pytest.approx(reference.x, abs=1e-10)
    assert -y == pytest.approx(
        [*reference.ineqlin.marginals, *reference.eqlin.marginals], abs=1e-10
    )
    assert [game.cost(x), payoffs[1]] == pytest.approx([reference.fun] * 2)
    assert game.violation(x) < 1e-12
    assert sparse.issparse(game.quadratic.A) == (form is not np.array)


@pytest.mark.parametrize(("floor", "x", "multiplier"), [(1, 1, 2), (-1, 0, 0)])
def test_a_slack_constraint_costs_nothing(floor, x, multiplier):
    game = Lagrangian([0], P=[[2]], A_ub=[[-1]], b_ub=[-floor], bounds=(None, None), start=(3, 3))
    assert np.concatenate(game.solve()[:2]) == pytest.approx([x, multiplier], abs=1e-12)
    learned = run(SaddleEnv(game, max_cycles=3000), {"": PSEG()}, seeds=1).strategies[""]
    assert np.ravel(learned) == pytest.approx([x, multiplier], abs=1e-8)


def test_cost_violation_and_objective_at_a_point():
    game = Lagrangian([-1, 4, 0.5], P=[2, 0, 0], **PROGRAM)
    assert game.cost([2, 3, 1]) == 14.5
    assert game.objective([2, 3, 1], [1, 2, 3]) == 14.5 - 9 + 2 * 5 + 0
    points = [2, 3, 1], [0, 0, 1], [-6, -20, -7], [1, 0, 0]
    assert list(map(game.violation, points)) == [5, 2, 20, 0]


@pytest.mark.parametrize(
    ("c", "program", "fault"),
    [
        ([1], {"A_ub": [[1]], "b_ub": [-1]}, "infeasible"),
        ([1], {"A_eq": [[1], [1]], "b_eq": [1, 2], "bounds": (None, None)}, "infeasible"),
        ([0, -1], {"A_ub": [[1, 0]], "b_ub": [-1]}, "infeasible"),
        ([-1, 0], {"A_ub": [[1, -1]], "b_ub": [1]}, "unbounded"),
        ([-1, 0], {"A_eq": [[1, -1]], "b_eq": [1], "bounds": (None, None)}, "unbounded"),
        ([1, -1], {"P": [1, 0]}, "unbounded"),
    ],
)
def test_programs_without_a_solution_are_refused_by_name(c, program, fault):
    game = Lagrangian(c, **program, name="diet")
    for use in (game.solve, SaddleEnv(game).reset, lambda: run(SaddleEnv(game), PSEG())):
        with pytest.raises(ValueError, match=f"diet has no saddle point. The program is {fault}"):
            use()


def test_random_programs_get_the_verdict_of_highs():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(25):
        c, a, b = rng.normal(size=5), rng.normal(size=(5, 5)), rng.normal(size=5)
        game, reference = Lagrangian(c, A_ub=a, b_ub=b), optimize.linprog(c, a, b)
        verdicts.add(reference.status)
        if reference.success:
            assert game.cost(game.solve().x) == pytest.approx(reference.fun, abs=1e-9)
        else:
            with pytest.raises(
                ValueError, match={2: "infeasible", 3: "unbounded"}[reference.status]
            ):
                game.solve()
    assert verdicts == {0, 2, 3}


@pytest.mark.parametrize("bounds", [(0, None), (0, 5), (None, None)])
def test_a_program_without_constraints(bounds):
    game = Lagrangian([-2, 1], P=1, bounds=bounds)
    best = [2, -1 if bounds[0] is None else 0]
    assert game.solve().x == pytest.approx(best, abs=1e-12)
    result = run(SaddleEnv(game, max_cycles=500), {"": PSEG()}, seeds=1)
    assert result.strategies[""][0][0] == pytest.approx(best)
    assert result.table.gap.iloc[-1] < 1e-12 < 1 < result.table.gap.iloc[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"A_ub": [[1, 1]]}, "A_ub and b_ub must be given together"),
        ({"A_eq": [[1, 1, 1]], "b_eq": [1]}, r"A_eq must have shape \(1, 2\)"),
        ({"A_ub": [[1, 1]], "b_ub": [1, 2]}, r"b_ub must have shape \(1,\)"),
        ({"A_ub": [[1, 1]], "b_ub": [np.inf]}, "b_ub must be finite"),
        ({"bounds": [(0, 1)] * 3}, "bounds must be one pair"),
        ({"bounds": (2, 1)}, "no number lies between"),
        ({"P": [[1, 2], [2, 1]]}, "P must be positive semidefinite"),
    ],
)
def test_bad_programs_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Lagrangian([1, 1], **arguments)


@pytest.mark.parametrize("rank", [0, 4])
@pytest.mark.parametrize(
    ("shape", "density"), [((10, 6, 2), 1), ((4, 12, 0), 1), ((9, 0, 3), 1), ((60, 30, 5), 0.2)]
)
def test_the_planted_point_solves_its_program(shape, density, rank):
    game, x, y = planted_program(*shape, rank=rank, density=density, seed=1)
    assert game.residual(x, y) < 1e-13
    assert game.cost(game.solve().x) == pytest.approx(game.cost(x), abs=1e-9)
    assert abs(np.append(x, y)).max() <= game.distance
    assert sparse.issparse(game.quadratic.A) == (density < 1)


def test_settings_tell_programs_apart_and_games_pickle():
    first, second = (Lagrangian([cost, 4, 1], **PROGRAM) for cost in (1, 2))
    assert first.settings != second.settings
    gap = first.gap(*first.start)
    assert pickle.loads(pickle.dumps(first)).gap(*first.start) == gap


@pytest.mark.parametrize("seed", range(6))
def test_variables_and_constraints_in_units_far_apart(seed):
    game, x, y = planted_program(12, 10, rank=4 * (seed % 2), seed=seed)
    rows, columns = np.split(10 ** np.random.default_rng(seed).uniform(-5, 5, 22), [10])
    rescaled = Lagrangian(
        game.c * columns,
        P=None if game.P is None else game.P * columns * columns[:, None],
        A_ub=game.A_ub * columns * rows[:, None],
        b_ub=game.b_ub * rows,
    ).solve()
    assert rescaled.x * columns == pytest.approx(x, abs=1e-9)
    assert rescaled.y * rows == pytest.approx(y, abs=1e-9)


@pytest.mark.parametrize("huge", [1e8, 1e11, 1e18])
@pytest.mark.parametrize("where", ["cost", "right side", "bound", "matrix"])
@pytest.mark.parametrize(("curvature", "best"), [(None, [4, 0, 0]), (1, [2.7, 1.1, 0])])
@pytest.mark.parametrize("standardize", [False, True])
def test_a_huge_entry_out_of_play_changes_nothing(standardize, curvature, best, where, huge):
    program = {"c": [-3, -2, 9], "A_ub": [[1, 1, -1], [1, 3, 0], [1, 0, 0]], "b_ub": [4, 6, 9]}
    program |= {
        "cost": {"c": [-3, -2, huge]},
        "right side": {"b_ub": [4, 6, huge]},
        "bound": {"bounds": (0, huge)},
        "matrix": {"A_ub": [[1, 1, huge], [1, 3, 0], [1, 0, 0]]},
    }[where]
    game = Lagrangian(**program, P=curvature, standardize=standardize)
    x, y = game.variables(game.solve().x), game.multipliers(game.solve().y)
    assert x == pytest.approx(best, abs=1e-9)
    assert y == pytest.approx([0, 0.3, 0] if curvature else [3, 0, 0], abs=1e-9)


@pytest.mark.parametrize("curvature", [None, 1])
@pytest.mark.parametrize("standardize", [False, True])
def test_a_huge_entry_hides_no_infeasibility(standardize, curvature):
    program = {"A_ub": [[1, 0], [-1, 0], [0, 1]], "b_ub": [1, -1.001, 1e12]}
    game = Lagrangian([1, 1], P=curvature, **program, standardize=standardize)
    with pytest.raises(ValueError, match="The program is infeasible"):
        game.solve()


def test_costs_that_nearly_tie():
    c = [-3.00000003, -7.00000002, -2.00000002, -5.00000002, -7.00000003, -4.00000001]
    a = [[2, 2, 1, 3, 3, 1], [0, 2, 0, 2, 3, 2], [3, 3, 2, 1, 1, 0]]
    game = Lagrangian(c, A_ub=a, b_ub=[6, 7, 6])
    assert game.cost(game.solve().x) == pytest.approx(-20.000000075, abs=1e-11)


def diet(**options):
    nutrients = [[72, 121, 65, 250, 180], [107, 500, 0, 20, 5], [2, 8, 2.5, 26, 22]]
    program = {"A_ub": -np.array(nutrients), "b_ub": [-2000, -5000, -120], "bounds": (0, 10)}
    return Lagrangian([0.18, 0.23, 0.05, 0.9, 1.2], **program, **options)


def portfolio(seed=0, **options):
    returns = np.random.default_rng(seed).normal(5e-4, 0.01, (500, 30))
    mean = returns.mean(axis=0)
    program = {"A_ub": [-mean], "b_ub": [-np.quantile(mean, 0.8)], "A_eq": [[1] * 30], "b_eq": [1]}
    return Lagrangian(0 * mean, P=2 * np.cov(returns.T), **program, **options)


@pytest.mark.parametrize("build", [diet, portfolio])
def test_standardised_programs_are_learned_and_scored_in_their_own_units(build):
    game, plain = build(standardize=True), build()
    best, multipliers, (_, optimum) = plain.solve()
    assert game.variables(game.solve().x) == pytest.approx(best, abs=1e-9)
    assert game.multipliers(game.solve().y) == pytest.approx(multipliers, rel=1e-7, abs=1e-12)
    result = run(SaddleEnv(game, max_cycles=50_000), {"EG": PSEG(), "OGDA": PSOGDA()}, seeds=1)
    for x, _ in result.strategies.values():
        assert game.variables(x)[0] == pytest.approx(best, abs=1e-4)
        assert game.cost(x[0]) == pytest.approx(optimum, rel=1e-5)
    first, start = result.table.iloc[0], game.variables(game.start[0])
    assert first.cost_error == pytest.approx(abs(plain.cost(start) - optimum) / (1 + optimum))
    assert first.violation == pytest.approx(plain.violation(start))
    assert {"cost_error", "violation"} <= set(result.summary())


@pytest.mark.parametrize("seed", range(6))
def test_standardising_undoes_units_far_apart(seed):
    game, x, y = planted_program(12, 8, 2, rank=6 * (seed % 2), seed=seed)
    rng, form = np.random.default_rng(seed), sparse.csr_array if seed % 3 else np.array
    (upper, equal, columns), unit = np.split(10 ** rng.uniform(-2, 2, 22), [8, 10]), 10.0**-seed
    rescaled = Lagrangian(
        -unit * game.c * columns,
        P=None if game.P is None else form(-unit * game.P * columns * columns[:, None]),
        A_ub=form(game.A_ub * columns * upper[:, None]),
        b_ub=game.b_ub * upper,
        A_eq=game.A_eq * columns * equal[:, None],
        b_eq=game.b_eq * equal,
        constant=7,
        maximize=True,
        standardize=True,
    )
    u, v, _ = rescaled.solve()
    assert rescaled.variables(u) * columns == pytest.approx(x, abs=1e-8)
    assert rescaled.multipliers(v) * np.append(upper, equal) / unit == pytest.approx(y, abs=1e-8)
    assert rescaled.cost(u) == pytest.approx(7 - unit * game.cost(x), rel=1e-12)
    gaps = run(SaddleEnv(rescaled, max_cycles=50_000), PSEG(), seeds=1).table.gap
    assert gaps.iloc[-1] < 1e-2 * gaps.iloc[0]


@pytest.mark.parametrize(
    ("program", "best"),
    [
        ({"c": [-2e-6, 1e6], "P": [1e-9, 1e6], "bounds": (None, None)}, [2000, -1]),
        ({"c": [-1, 1e-3], "bounds": [(0, 1e4), (2, 2)]}, [1e4, 2]),
        (
            {"c": [-1, 0], "A_eq": [[1, -100], [0, 0]], "b_eq": [0, 0], "bounds": (0, 1e5)},
            [1e5, 1e3],
        ),
        ({"c": [-3, -2], "A_ub": [[1, 1], [1, 3], [1, 0]], "b_ub": [4, 6, 1e12]}, [4, 0]),
        ({"c": [0, 0], "A_eq": np.eye(2), "b_eq": [3, 4]}, [3, 4]),
    ],
)
def test_standardising_with_terms_missing_or_huge(program, best):
    game = Lagrangian(**program, standardize=True)
    learned = run(SaddleEnv(game, max_cycles=50_000), {"": PSEG()}, seeds=1).strategies[""][0][0]
    for x in game.solve().x, learned:
        assert game.variables(x) == pytest.approx(best, rel=1e-4, abs=1e-6)


def test_an_unbounded_maximum_rises():
    with pytest.raises(ValueError, match="its cost rises without limit"):
        Lagrangian([1], maximize=True).solve()


def test_a_program_without_constraints_has_no_names_for_them():
    assert Lagrangian([1], labels=(["x"], [])).labels == (("x",), None)
    with pytest.raises(ValueError, match=r"has 0 constraints, but 1 constraint label$"):
        Lagrangian([1], labels=(["x"], ["c"]))

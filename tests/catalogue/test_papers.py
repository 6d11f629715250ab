"""The papers' scenarios, on fewer seeds or steps, against the papers' claims."""

import io
import tomllib

import numpy as np
import pytest
from saddlegym.envs import GaussianNoise, QuadraticGame, SaddleEnv
from saddlegym.learners import GOMA, FixedUpdate
from saddlegym.scenarios import run
from saddlegym.scenarios.catalogue import entries
from saddlegym.scenarios.sweeps.builder import Builder
from saddlegym.scenarios.sweeps.grids import GRID, expand

pytestmark = pytest.mark.usefixtures("quick_figures")

PAPERS = [
    name for name in entries() if name.startswith(("ps-", "goma-", "gabp-", "omwu-", "m2wu-"))
]


def settings(name):
    return tomllib.loads(entries()[name].file.read_text("utf-8"))


def table(name, **changes):
    entry = entries()[name]
    rows, figure = entry.present(entry.run(progress=False, **changes))
    figure.savefig(io.BytesIO(), dpi=20)
    return rows


def games(scenario):
    for case in (scenario, *scenario.get("cases", {}).values()):
        if "game" in case:
            yield from (form for _, form in expand(case["game"], GRID))


@pytest.mark.parametrize("name", PAPERS)
def test_neither_the_start_nor_the_origin_solves_a_game(name):
    builder = Builder(entries()[name].file.parent)
    built = [builder.build("game", spec) for spec in games(settings(name))]
    assert built
    for game in built:
        assert game.residual(*game.start) > 0.1
        assert game.residual(*map(np.zeros_like, game.start)) > 0.1


def test_only_the_perturbed_methods_settle():
    residual = table("ps-bilinear", steps=50_000, seeds=8, checkpoints=20).set_index("learner")
    perturbed = residual.index.str.startswith("PS-")
    assert residual["mean"][perturbed].max() < 0.25
    assert residual["mean"][~perturbed].min() > 0.5


def test_a_larger_perturbation_settles_sooner_and_further_away():
    rows = table("ps-bias", seeds=8)
    np.testing.assert_allclose(rows["‖V‖"], rows["exact bias"], rtol=0.15)
    assert rows["‖V‖"].is_monotonic_increasing
    assert rows["within 20% from step"][1:].is_monotonic_decreasing


def test_the_perturbed_methods_have_their_theorems_rates():
    cases = settings("ps-rates")["cases"]
    for case in cases.values():
        case["steps"] = {"grid": [3e4, 1e5, 3e5]} if case["checkpoints"] == 1 else 2e5
    rows = table("ps-rates", cases=cases, seeds=8)
    assert len(rows) == 13
    excess = rows["slope"] - rows["theorem"]
    assert abs(excess[:4].mean()) < 0.1  # Single gaps are too noisy, on so few seeds.
    assert (excess[4:12].abs() < 0.08).all()
    # Theorem 3's offset keeps it in a faster, first phase for this long.
    assert rows["why no slope"][12] == "not straight"


def test_anchoring_accelerates_exact_play():
    rows = table("goma-exact", steps=100_000).set_index(["case", "learner"])
    np.testing.assert_allclose(rows.dropna(subset="theorem")["slope"], -2, atol=0.1)
    assert rows["slope"]["ill-conditioned", "EG"] == pytest.approx(-1, abs=0.05)
    assert rows.iloc[:, -1]["shifted-bilinear", "GOMA, case I"] == pytest.approx(87.04, abs=0.01)


@pytest.mark.parametrize("angle", [0, 0.8, 1.4, np.pi / 2])
@pytest.mark.parametrize("size", [0.01, 0.1, 0.6, 1])
def test_case_one_keeps_below_88_on_linear_monotone_operators(size, angle):
    """The operator has eigenvalues size·e^(±i·angle), and the step is the limit for L = 1."""
    damping = [size * np.cos(angle)]
    game = QuadraticGame([[size * np.sin(angle)]], P=damping, Q=damping, start=([1], [0]))
    step, k = FixedUpdate.limit, np.unique(np.geomspace(1, 2000, 50).astype(int))
    learner = GOMA(exploration=lambda k: (1 - 2 / (k + 6)) * step, step_size=step)
    env = SaddleEnv(game, max_cycles=2001, metrics=["residual"])
    residuals = run(env, learner, seeds=1, checkpoints=k + 1).table["iterate_residual"]
    assert ((k + 6) ** 2 * residuals**2).max() < 88


def test_stochastic_goma_has_its_rate_under_both_kinds_of_noise():
    rows = table("goma-noisy", seeds=48).set_index(["learner", "case"])
    np.testing.assert_allclose(rows["slope"]["GOMA"], -0.5, atol=0.05)
    assert (rows["mean"]["FEG"] > 1000).all()


def test_stochastic_goma_ends_at_the_reference_figure():
    game = Builder(entries()["goma-noisy"].file.parent).build(
        "game", settings("goma-noisy")["game"]
    )
    env = SaddleEnv(game, GaussianNoise(0.5), max_cycles=26_000, metrics=["residual"])
    residuals = run(env, GOMA("stochastic"), seeds=400, checkpoints=1).table["iterate_residual"]
    assert (residuals**2).mean() == pytest.approx(0.0146, rel=0.06)


def test_two_time_scales_solve_the_comonotone_game():
    *others, two_scales = table("goma-comonotone")["mean"]
    assert others == [np.inf] * 3
    assert two_scales == pytest.approx(8e-6, rel=0.05)


def test_gabp_and_apga_end_where_their_authors_code_does():
    rows = table("gabp-random", seeds=12, checkpoints=10)
    np.testing.assert_allclose(rows["gap"], rows["authors' code at 10,000"], rtol=0.25)


def test_omwu_returns_to_a_large_gap_after_a_time_that_grows_like_one_over_delta():
    rows = table("omwu-slow", checkpoints=3000).set_index("learner")
    omwu, ogda = rows.loc["OMWU"], rows.loc["OGDA"]
    assert omwu["largest gap from step 1/δ"].min() > 0.45
    np.testing.assert_allclose(omwu["at step"] * omwu["δ"], 52, rtol=0.03)
    assert (ogda["largest gap from step 1/δ"] < 1.2 * ogda["δ"]).all()


def test_m2wu_ends_far_below_mwu_and_omwu_under_noise():
    less = {"steps": 10_000, "seeds": 5, "checkpoints": 3, "tuning_seeds": 1, "tuning_budget": 5}
    gaps = table("m2wu-noisy", **less).set_index("learner")["gap"]
    assert gaps.filter(like="M2WU").max() < gaps[["MWU", "OMWU"]].min() / 2

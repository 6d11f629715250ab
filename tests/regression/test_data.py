import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from regression.formulas import GROUPS, LABELS, Plain, X, Y, example
from saddlegym.envs import DRORegression, HuberRegression
from scipy import sparse, special
from sklearn.linear_model import LinearRegression, LogisticRegression

FRAME = pd.DataFrame(X, columns=["dose", "weight", "ratio"], index=range(100, 130))


def fitted(game):
    return game.coefficients(game.solve().x)


def test_a_bare_row_is_told_how_to_become_a_table():
    game = HuberRegression(FRAME, Y)
    x, row = game.solve().x, FRAME.iloc[0]
    with pytest.raises(ValueError, match="give a single row as"):
        game.predict(x, row)
    assert game.predict(x, [row]) == game.predict(x, FRAME.iloc[[0]])


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_even_weights_give_least_squares_in_the_data_units(standardize, fit_intercept):
    game = DRORegression(X, Y, alpha=1, standardize=standardize, fit_intercept=fit_intercept)
    model = LinearRegression(fit_intercept=fit_intercept).fit(X, Y)
    expected = [*model.coef_, *[model.intercept_] * fit_intercept]
    assert fitted(game) == pytest.approx(expected, rel=1e-4)
    assert game.predict(game.solve().x, X[:5] + 1) == pytest.approx(
        model.predict(X[:5] + 1), rel=1e-4
    )


@pytest.mark.parametrize("labels", [LABELS, LABELS == "yes", np.where(LABELS == "yes", 1, -1)])
def test_even_weights_give_logistic_regression(labels):
    game = DRORegression(FRAME, pd.Series(labels), alpha=1, loss="logistic")
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(X, labels)
    assert game.classes == tuple(model.classes_)
    assert fitted(game) == pytest.approx([*model.coef_[0], *model.intercept_], rel=1e-4)
    assert game.predict(game.solve().x, X) == pytest.approx(model.predict_proba(X)[:, 1], abs=1e-5)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(-200, 40), st.integers(-40, 40), st.floats(-100, 100))
def test_the_game_does_not_depend_on_units(x_power, y_power, shift):
    game, scaled = example("huber"), (X + shift) * 10.0**x_power
    other = HuberRegression(scaled, (Y - shift) * 10.0**y_power)
    x, y = np.array([0.3, -0.2, 0.1, 0.4]), np.linspace(-0.1, 0.1, 30)
    assert other.gap(x, y) == pytest.approx(game.gap(x, y), rel=1e-9)
    assert other.predict(x, scaled) / 10.0**y_power + shift == pytest.approx(game.predict(x, X))


def test_strategies_may_come_in_rows():
    game, xs = example("cvar"), np.random.default_rng(0).standard_normal((2, 4))
    lines = game.coefficients(xs)
    assert game.predict(xs, X) == pytest.approx(lines[:, :3] @ X.T + lines[:, 3:])
    assert game.weights([game.start[1]] * 2) == pytest.approx(np.full((2, 30), 1 / 30))


def test_weights_are_the_influences_and_the_groups_shares():
    game = example("huber")
    x, y, _ = game.solve()
    influences = ((game.predict(x, X) - Y) / game.unit / 0.5).clip(-1, 1)
    assert game.weights(y) == pytest.approx(influences, abs=1e-4)
    game = example("worst-group")
    x, y, _ = game.solve()
    errors = [np.mean((game.predict(x, X) - Y)[name == GROUPS] ** 2) for name in game.labels[1]]
    assert game.weights(y) @ errors == pytest.approx(max(errors))


def test_a_dataframes_columns_are_found_by_name():
    game, x = HuberRegression(FRAME, Y), [0.1, 0.2, 0.3, 0.4]
    assert game.labels[0] == ("dose", "weight", "ratio", "intercept")
    shuffled = FRAME[["ratio", "dose", "weight"]].assign(note="text")
    assert np.array_equal(game.predict(x, shuffled), game.predict(x, X))
    with pytest.raises(ValueError, match=r"lacks the columns \['dose'\]"):
        game.predict(x, shuffled.drop(columns="dose"))
    with pytest.raises(ValueError, match="must have 3 columns"):
        game.predict(x, X[0])


@pytest.mark.parametrize("form", ["absolute", "cvar"])
def test_constant_and_collinear_columns_change_nothing(form):
    game, constant = example(form), np.where(np.arange(30) % 2, 0.3, 0.1 + 0.2)
    table = np.column_stack([X, constant, 1.8 * X[:, 0] + 32])
    wider = type(game)(table, Y, **({"delta": 0} if form == "absolute" else {"alpha": 0.25}))
    assert wider.solve().payoffs == pytest.approx(game.solve().payoffs)
    assert fitted(wider)[3] == 0
    assert wider.radius < 2 * game.radius


@pytest.mark.parametrize("family", [HuberRegression, DRORegression])
@pytest.mark.parametrize(("table", "target"), [([[1.0]], [5.0]), (X, np.full(30, 5.0))])
def test_a_constant_target_is_predicted(family, table, target):
    game = family(table, target)
    assert game.predict(game.solve().x, table) == pytest.approx(target, abs=1e-4)
    assert 0 < game.lipschitz < np.inf


@pytest.mark.parametrize("options", [{"delta": 0}, {"alpha": 0.02}, {"groups": np.arange(60) < 3}])
@pytest.mark.parametrize("whiten", [True, False])
def test_the_default_ball_holds_an_optimum_far_beyond_least_squares(options, whiten):
    random = np.random.default_rng(5)
    base, wiggle = random.standard_normal((2, 60))
    table, target = np.column_stack([base, base + wiggle / 100]), wiggle.copy()
    design = np.column_stack([table, np.ones(60)])
    # Three outliers, placed so that least squares finds nothing at all.
    target[:3] -= np.linalg.solve(design[:3].T, design.T @ target)
    family = HuberRegression if "delta" in options else DRORegression
    game = family(table, target, whiten=whiten, **options)
    roomy = family(table, target, whiten=whiten, radius=10 * game.radius, **options)
    assert np.linalg.norm(game.solve().x) < 0.9 * game.radius
    assert game.solve().payoffs == pytest.approx(roomy.solve().payoffs)


@pytest.mark.parametrize("seed", range(3))
def test_a_constant_optimum_has_slopes_of_exactly_zero(seed):
    random = np.random.default_rng(seed)
    table = random.standard_normal((120, 3)) * [1, 100, 0.01]
    flags = table[:, 0] + 2 * random.standard_normal(120) > 1.5
    for game, intercept in (
        (DRORegression(table, flags, alpha=0.1, loss="logistic"), 0),
        (DRORegression(table, 1.0 * flags, alpha=0.02), 0.5),
        (HuberRegression(table, 3.0 + (np.arange(120) < 9), delta=0), 3),
    ):
        assert game.is_constant(game.solve().x)
        assert list(fitted(game)) == [0, 0, 0, pytest.approx(intercept, rel=1e-6, abs=0)]
    assert not example("cvar").is_constant(example("cvar").solve().x)


def test_with_groups_an_alpha_of_one_weighs_the_groups_equally():
    weights = 1 / (GROUPS[:, None] == GROUPS).sum(axis=1)
    model = LinearRegression().fit(X, Y, weights)
    game = DRORegression(X, Y, groups=GROUPS, alpha=1)
    assert fitted(game) == pytest.approx([*model.coef_, model.intercept_], rel=1e-4)


def test_a_signal_hidden_in_collinear_columns_is_refused():
    stamps = 1.7e9 + np.arange(30)
    with pytest.raises(ValueError, match="collinear to six digits"):
        HuberRegression(stamps, stamps - 1.7e9 + Y / 10, standardize=False)
    assert fitted(HuberRegression(stamps, 2 * (stamps - 1.7e9)))[0] == pytest.approx(2)


@pytest.mark.parametrize("feature", [LABELS == "yes", (LABELS == "yes") & (np.arange(30) < 6)])
def test_separated_classes_need_a_radius(feature):
    table = np.column_stack([X, feature])
    with pytest.raises(ValueError, match=r"separate the two classes.*radius"):
        DRORegression(table, LABELS, alpha=1, loss="logistic")
    game = DRORegression(table, LABELS, alpha=1, loss="logistic", radius=2)
    assert np.linalg.norm(game.solve().x) == pytest.approx(2)


def test_the_game_keeps_its_own_record_of_the_data():
    table = X.copy()
    game = DRORegression(table, LABELS, groups=GROUPS, loss="logistic")
    table[:] = 0
    described = json.loads(json.dumps(game.settings))
    assert (described["X"], described["y"]) == (X.tolist(), LABELS.tolist())
    assert (described["loss"], described["radius"]) == ("logistic", game.radius)


def test_many_labels_are_recorded_by_their_content():
    def described(word):
        labels = pd.Series(np.where(np.arange(500) % 3, word, "no"))
        return DRORegression(np.sin(np.arange(500)), labels, loss="logistic").settings

    assert described("yes") == described("yes") != described("yeah")
    assert len(json.dumps(described("yes")["y"])) < 200


WARDS = FRAME.assign(ward=GROUPS, stage=pd.Categorical([3, 1] * 15, categories=[3, 2, 1]))


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_text_and_categories_become_named_indicators(fit_intercept):
    game = DRORegression(WARDS, Y, alpha=1, fit_intercept=fit_intercept)
    wards = ("ward=a", "ward=b", "ward=c")[fit_intercept:]
    assert game.labels[0] == (*FRAME, *wards, "stage=1", *["intercept"] * fit_intercept)
    every = pd.get_dummies(WARDS).to_numpy(float)
    expected = every @ np.linalg.lstsq(every, Y)[0]
    x = game.solve().x
    assert game.predict(x, WARDS) == pytest.approx(expected, rel=1e-4)
    row = pd.DataFrame([WARDS.iloc[5].to_dict()]).iloc[:, ::-1]
    assert game.predict(x, row) == pytest.approx(expected[5], rel=1e-4)
    with pytest.raises(ValueError, match=r"column 'ward', row 0: 'z' is not among .* 'a', 'b'"):
        game.predict(x, row.assign(ward="z"))


@pytest.mark.parametrize("form", ["huber", "absolute", "cvar", "chi-square", "worst-group"])
def test_risk_is_the_robust_loss_of_any_rows(form):
    game, xs = example(form), np.random.default_rng(0).standard_normal((2, 4)) / 4
    groups = {"groups": GROUPS} if game.labels[1] else {}
    assert game.risk(xs, X, Y, **groups) == pytest.approx([Plain(game).robust_loss(x) for x in xs])
    # One row is its own worst case.
    r = abs(game.predict(xs[0], X[:1] + 1)[0] - 3) / game.unit
    expected = {"huber": special.huber(0.5, r) / 0.5, "absolute": r}.get(form, r**2)
    assert game.risk(xs[0], X[:1] + 1, [3], **{key: ["new"] for key in groups}) == pytest.approx(
        expected
    )


def test_the_logistic_risk_knows_its_classes_and_groups():
    game = DRORegression(X, LABELS, groups=GROUPS, loss="logistic")
    x, _, (_, value) = game.solve()
    assert game.risk(x, X, LABELS, GROUPS) == pytest.approx(value)
    assert game.risk(x, X[:1], ["yes"], ["a"]) == pytest.approx(-np.log(game.predict(x, X[:1])[0]))
    with pytest.raises(ValueError, match="'maybe' is not among"):
        game.risk(x, X[:1], ["maybe"], ["a"])
    with pytest.raises(ValueError, match="risk needs groups"):
        game.risk(x, X, LABELS)


def spoiled(column, value, dtype=object):
    frame = FRAME.astype({column: dtype})
    frame.loc[107, column] = value
    return frame


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": spoiled("dose", np.nan, float)}, "X, column 'dose', row 107: the value is missing"),
        ({"X": spoiled("dose", pd.NA, "Float64")}, "column 'dose', row 107: the value is missing"),
        ({"X": spoiled("ratio", None)}, "column 'ratio', row 107: the value is missing"),
        ({"X": spoiled("weight", "?", str)}, r"column 'weight', row 107: '\?' is not a number"),
        ({"X": spoiled("weight", np.inf, float)}, "column 'weight', row 107: inf is not within"),
        ({"X": spoiled("ratio", "n/a").to_numpy()}, "X, column 2, row 7: 'n/a' is not a number"),
        ({"X": np.ma.masked_equal(X, X[4, 1])}, "X, column 1, row 4: the value is missing"),
        ({"X": FRAME.assign(day=pd.Timestamp(0))}, "column 'day' must hold real numbers"),
        ({"X": FRAME.assign(id=[f"P{k}" for k in range(30)])}, "'id' looks like identifiers"),
        ({"X": FRAME.assign(id=pd.Categorical(range(30)))}, "'id' looks like identifiers"),
        ({"X": FRAME.assign(ward=["a", None, "b"] * 10)}, "'ward', row 101: the value is missing"),
        ({"X": FRAME.assign(ward=["a", "7", "b"] * 10)}, "'ward', row 100: 'a' .* holds '7'"),
        ({"X": FRAME.assign(fee=["$5", "$7"] * 15)}, r"'fee', row 100: '\$5' is not a number"),
        ({"X": FRAME.assign(mass=["5 kg", "7.5 kg", "9 kg"] * 10)}, "'mass' holds .* a unit"),
        ({"y": pd.Series([1, 2, 3] * 10, dtype="category")}, "y is categorical"),
        ({"X": FRAME[["dose", "dose"]]}, "2 columns named 'dose'"),
        ({"X": X + 0j}, "must hold real numbers"),
        ({"X": [[1, 2], [3]]}, "ragged"),
        ({"X": FRAME[:0]}, "X is empty"),
        ({"X": 3}, "a row for each sample"),
        ({"y": Y[:-1]}, "y must have one value for each of the 30 rows"),
        ({"y": LABELS}, "y, row 0: '.*' is not a number"),
        ({"y": FRAME.dose[::-1]}, "the same index in different orders"),
        ({"y": GROUPS, "loss": "logistic"}, "two classes in y, got 3: 'a', 'b', 'c'"),
        ({"groups": [*"ab" * 14, np.nan, "a"]}, "groups, row 28: the value is missing"),
        ({"groups": pd.Series([*"ab" * 14, 1, 2])}, "groups mixes values"),
        ({"alpha": 0}, "alpha must be positive"),
        ({"alpha": 10}, "at most 1"),
        ({"penalty": -1}, "penalty must not be negative"),
        ({"loss": "square"}, "did you mean 'squared'"),
        ({"radius": np.inf}, "radius must be finite"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        DRORegression(**{"X": FRAME, "y": Y} | arguments)


def test_bad_types_are_named():
    with pytest.raises(TypeError, match="toarray"):
        HuberRegression(sparse.csr_array(X), Y)
    with pytest.raises(TypeError, match="standardize must be True or False"):
        HuberRegression(X, Y, standardize="no")

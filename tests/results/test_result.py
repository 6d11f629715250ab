import platform

import numpy as np
import pandas as pd
import pytest
from results.made_up import STEPS, assert_same, diverging, make, power_law
from saddlegym.scenarios.results import combine


def test_summary_describes_each_learners_score_at_the_last_step():
    one, other = power_law(-0.5), power_law(-1, seed=1)
    summary = make({"z": one, "a": other}, scores={"a": "iterate_gap"}).summary()
    assert summary["learner"].tolist() == ["z", "a"]
    assert summary["metric"].tolist() == ["gap", "gap of the iterate"]
    last = np.array([one[:, -1], 3 * other[:, -1]])
    expected = np.transpose([last.mean(1), np.median(last, 1), last.max(1)])
    np.testing.assert_allclose(summary[["mean", "median", "worst"]], expected, rtol=1e-14)
    assert summary.loc[0, ["step", "seeds", "diverged", "seconds"]].tolist() == [10_000, 5, 0, 1.25]


def test_summary_never_averages_around_a_diverged_seed():
    values = diverging()
    row = make({"a": values}).summary().iloc[0]
    assert (row["diverged"], row["mean"], row["worst"]) == (1, np.inf, np.inf)
    assert row["median"] == np.median(values[:, -1])
    row = make({"a": values[-1:].repeat(2, axis=0)}).summary().iloc[0]
    assert (row["diverged"], row["mean"], row["median"]) == (2, np.inf, np.inf)


def test_summary_names_its_metric():
    result = make({"a": power_law(-1)}, restricted=True)
    assert "restricted gap" in repr(result)
    assert result.summary("average_gap")["metric"].item() == "restricted gap of the average point"
    assert result.summary("residual")["metric"].item() == "residual"
    assert result.summary("residual")["mean"].item() == 2 * result.summary()["mean"].item()
    with pytest.raises(ValueError, match="did you mean 'residual'"):
        result.summary("residuals")


def test_summary_without_metrics_still_counts():
    row = make({"a": diverging()}, metrics=()).summary().iloc[0]
    assert (row["metric"], row["seeds"], row["diverged"]) == ("", 5, 1)
    assert np.isnan(row["mean"])


def test_curves_keep_the_order_of_the_seeds_whatever_that_of_the_table():
    values = power_law(-1, seeds=3)
    result = make({"b": values + 1, "a": values}, seeds=[9, 2, 5])
    result.table = result.table.sample(frac=1, random_state=0)
    np.testing.assert_equal(result.curves("a"), (STEPS, values))
    np.testing.assert_equal(result.curves("a", "residual")[1], 2 * values)


@pytest.fixture(scope="module")
def parts():
    return [
        ({"game": "NA", "std": 0.1}, make({"a": power_law(-1), "b": diverging()})),
        ({"game": "NA", "std": 1}, make({"a": power_law(-0.5)}, restricted=True)),
        ({"game": "own", "std": 1}, make({"a": power_law(-2)}, metrics=["residual"])),
    ]


def test_cells_undo_combine(parts):
    whole = combine(parts)
    assert list(whole.table)[:3] == list(whole.runs)[:3] == ["game", "std", "learner"]
    assert whole.strategies["NA", 1, "a"] is parts[1][1].strategies["a"]
    for (labels, cell), (given, part) in zip(whole.cells(), parts, strict=True):
        assert labels == given
        assert_same(cell, part)
    assert_same(whole.cell(game="own"), parts[2][1])


def test_a_combined_summary_is_that_of_its_parts(parts):
    expected = pd.concat([part.summary() for _, part in parts], ignore_index=True)
    pd.testing.assert_frame_equal(combine(parts).summary().drop(columns=["game", "std"]), expected)


def test_parts_with_the_same_labels_form_one_cell():
    values = {"a": power_law(-1), "b": power_law(-2)}
    whole = combine([({"n": 1}, make({name: own})) for name, own in values.items()])
    assert whole.cell().settings == make(values).settings
    pd.testing.assert_frame_equal(whole.cell().table, make(values).table)


def test_labels_of_mixed_kinds_become_text(parts):
    labels = [{"eta": 0.5}, {"eta": "auto"}, {"eta": None, "n": 2}]
    whole = combine([(own, parts[1][1]) for own in labels])
    assert whole.summary()[["eta", "n"]].to_numpy().tolist() == [
        ["0.5", ""],
        ["auto", ""],
        ["None", "2"],
    ]


def test_combine_refuses_what_it_would_mix_up(parts):
    part, other = parts[0][1], make({"c": power_law(-1, seeds=2)})
    sparse = make({"c": power_law(-1)[:, 1:]}, steps=STEPS[1:])
    for given, message in [
        ([], "at least one part"),
        ([({"n": 1}, part), ({"n": 1}, sparse)], "differ in their checkpoints"),
        ([({"seed": 1}, part)], "cannot be named 'seed'"),
        ([({"gap": 1}, part)], "cannot be named 'gap'"),
        ([({"n": 1}, part), ({"n": 1}, part)], "both hold the learner 'a'"),
        ([({"n": 1}, part), ({"n": 1}, other)], "differ in their seeds"),
        ([({"n": 1}, combine(parts))], "plain results"),
    ]:
        with pytest.raises(ValueError, match=message):
            combine(given)


def test_a_cell_must_be_named_exactly(parts):
    whole = combine(parts)
    with pytest.raises(ValueError, match="2 cells have"):
        whole.cell(game="NA")
    with pytest.raises(ValueError, match="did you mean 'game'"):
        whole.cell(games="NA")
    with pytest.raises(ValueError, match="one cell"):
        whole.curves("a")


def test_versions_are_recorded_and_merged():
    old, new = make({"a": power_law(-1)}), make({"a": power_law(-1)})
    assert new.versions["numpy"] == np.__version__
    assert new.versions["processor"].startswith(platform.machine())
    old.versions["numpy"] = "0.1"
    versions = combine([({"n": 1}, old), ({"n": 2}, new)]).versions
    assert versions == new.versions | {"numpy": f"0.1, {np.__version__}"}

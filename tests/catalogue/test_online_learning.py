"""The scenarios on bandit feedback and on regret, on fewer seeds and steps."""

import io

import pytest
from saddlegym.scenarios.catalogue import entries
from saddlegym.scenarios.sweeps.names import builders

pytestmark = pytest.mark.usefixtures("quick_figures")


def table(name, **changes):
    entry = entries()[name]
    rows, figure = entry.present(entry.run(progress=False, **changes))
    figure.savefig(io.BytesIO(), dpi=20)
    return rows.set_index("learner")


def test_only_the_regularised_strategy_converges_and_so_does_the_average_of_ixomd():
    rows = table("bandit", steps={"grid": [1e4, 3e4, 1e5]}, seeds=6)
    assert rows["mean"]["Regularized, ε/10"] < rows["mean"]["RegularizedExp3"] < 0.55
    assert rows["mean"][["Exp3", "Exp3IX"]].mean() > 0.55
    assert rows["slope"]["IXOMD"] == pytest.approx(-0.5, abs=0.12)


def test_a_best_responder_tells_which_learners_have_no_regret():
    rows = table("regret", steps={"grid": [1e3, 1e4]}, seeds=1)
    classes = {name for name, kind in builders("learner").items() if isinstance(kind, type)}
    assert classes - {*rows.index} == {"Alternating", "BestResponder", "Fixed"}
    fall = rows["best responder, 1,000"] / rows["best responder, 10,000"]
    assert fall[["GDA", "MWU", "RegretMatching"]].between(2.8, 3.5).all()
    assert (fall[["EG", "OGDA", "OMWU", "TrailingAnchor"]] < 1.1).all()

"""A folder never gives old numbers for new inputs, and it forgives an edit without effect."""

import sys
from contextlib import suppress

import numpy as np
import pytest
from saddlegym.envs import NAMED_GAMES, CustomGame, MatrixGame, Reals
from saddlegym.learners import OGDA, Alternating
from saddlegym.scenarios import sweep
from saddlegym.scenarios.sweeps import file_games
from saddlegym.scenarios.sweeps.digests import code_digests
from saddlegym.scenarios.sweeps.names import builders
from support import SMALLER

HEAD = """
import argparse, dataclasses, threading
import numpy as np, pandas as pd, scipy.sparse
from saddlegym.envs import *
from saddlegym.learners import *

game, feedback, learners = "biased-rps", GaussianNoise(0.1), "EG"
metrics = None

class Plain:
    def reset(self, briefing):
        self.domain, self.strategy, self.t = briefing.domain, briefing.start, 0
    def act(self):
        return self.strategy
    def observe(self, gradient, reward):
        self.t += 1
        self.strategy = self.domain.project(self.strategy - rate(self.t) * gradient)
"""

# In each script, VALUE is first 0.01 and then 0.02.
SCRIPTS = {
    "namespace": "args = argparse.Namespace(lr=VALUE); learners = OGDA(lambda t: args.lr)",
    "dataclass": "@dataclasses.dataclass\nclass Args:\n    lr: float\nargs = Args(VALUE)\n"
    "learners = OGDA(lambda t: args.lr)",
    "series": "lr = pd.Series([VALUE]); learners = OGDA(lambda t: lr[0])",
    "sparse": "lr = scipy.sparse.csr_array([[VALUE]]); learners = OGDA(lambda t: lr.data[0])",
    "closure": "learners = OGDA((lambda lr: lambda t: lr)(VALUE))",
    "late schedule": "learners = OGDA(lambda t: 0.1 if t < 190 else VALUE)",
    "late global": "LATE = VALUE; rate = lambda t: 0.1 if t < 190 else LATE; learners = Plain()",
    "late, beside a lock": "own = {'lock': threading.Lock(), 'lr': VALUE}\n"
    "rate = lambda t: 0.1 if t < 190 else own['lr']; learners = Plain()",
    "cached helper": "import functools; late = functools.cache(lambda: VALUE)\n"
    "rate = lambda t: 0.1 if t < 190 else late(); learners = Plain()",
    "method": "rate = lambda t: 0.1\nclass Mine(Plain):\n"
    "    def observe(self, g, r): super().observe(g * (1 + VALUE * (self.t > 100)), r)\n"
    "learners = {'pair': (EG(), Mine())}",
    "custom game": "game = CustomGame(dF_dx=lambda x, y: y, dF_dy=lambda x, y: x - VALUE,\n"
    "    x_domain=Reals(1), y_domain=Reals(1), start=([1], [1]))",
    "feedback": "class Mine(GaussianNoise):\n"
    "    def response(self, *given): return GaussianNoise(VALUE).response(*given)\n"
    "feedback = Mine(0.1)",
    "metric": "scale = VALUE; metrics = {'own': lambda x, y: scale * x[0]}",
    "losing candidate": "candidates = {'good': 0.1, 'bad': lambda t: 0 if t < 150 else VALUE}\n"
    "learners = {'a': {'type': 'OGDA', 'step_size': {'tune': candidates}}}",
}


def run_script(text, folder, seeds=2, checkpoints=(200,)):
    script = {"__name__": "__main__"}
    exec(HEAD + text, script)
    settings = {key: script[key] for key in ("game", "feedback", "learners", "metrics")}
    return sweep(folder=folder, steps=200, seeds=seeds, checkpoints=checkpoints, **settings)


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_change_in_what_code_reads_is_refused(name, tmp_path, played):
    run_script(SCRIPTS[name].replace("VALUE", "0.01"), tmp_path)
    played.clear()
    run_script("# A comment\n" + SCRIPTS[name].replace("VALUE", "0.01"), tmp_path)
    assert len(played) == ("lock" in name)
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match=r"plays differently|in game\.lipschitz"):
        run_script(SCRIPTS[name].replace("VALUE", "0.02"), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("edit", ["args.title = 'new'", "args.lr *= 1 + 1e-15"])
def test_an_edit_within_rounding_costs_one_seed_once(edit, tmp_path, played):
    script = "args = argparse.Namespace(lr=0.01); rate = lambda t: args.lr; learners = Plain()\n"
    run_script(script, tmp_path)
    played.clear()
    for _ in range(2):
        run_script(script + edit, tmp_path)
    assert [batch.seeds for batch in played] == [[0]]


RARE = {
    "metric": "learners = Fixed(); level = VALUE; metrics = {'above': lambda x, y: x[0] > level}",
    "guard": "rate = lambda t: 0\nclass Guarded(Plain):\n"
    "    def act(self): return self.domain.center if self.strategy[0] > VALUE else self.strategy\n"
    "learners = Guarded()",
}


@pytest.mark.parametrize("name", RARE)
def test_an_edit_that_the_first_seed_does_not_show_is_refused(name, tmp_path):
    def run_with(level):
        text = "game = NAMED_GAMES['rps'](start='random')\n" + RARE[name]
        return run_script(text.replace("VALUE", str(level)), tmp_path, seeds)

    starts = sweep(game={"type": "rps", "start": "random"}, learners="Fixed", steps=1, seeds=30)
    x, y = starts.strategies["Fixed"]
    seeds = [int(np.maximum(x, y)[:, 0].argmin()), *range(30, 50)]
    run_with(1.0)
    run_with(2.0)  # It changes nothing.
    with pytest.raises(FileExistsError, match="plays differently"):
        run_with(0.6)


def test_a_change_counts_in_runs_that_diverge_later(tmp_path):
    script = "game = 'shifted-bilinear'; learners = Plain(); middle = VALUE\n"
    script += "rate = lambda t: 0.1 if t < 20 else middle if t < 150 else 1e20"
    run_script(script.replace("VALUE", "0.01"), tmp_path, checkpoints=[100, 200])
    with pytest.raises(FileExistsError, match="plays differently"):
        run_script(script.replace("VALUE", "0.02"), tmp_path, checkpoints=[100, 200])


@pytest.mark.parametrize("unit", [1, 1e14])
def test_a_file_that_one_cases_metric_reads_counts(unit, tmp_path):
    def run_with(weight):
        (tmp_path / "weight").write_text(weight)
        own = {"own": lambda x, y: float((tmp_path / "weight").read_text()) * x[0]}
        game, cases = MatrixGame([[2 * unit, 0], [0, unit]]), {"a": {}, "b": {"metrics": own}}
        sweep(folder=tmp_path / "out", game=game, learners="OGDA", steps=5, cases=cases)

    run_with("1")
    with pytest.raises(FileExistsError, match="at case=b, which plays differently"):
        run_with("2")


BASE = {"game": "rps", "learners": {"a": {"type": "OGDA", "step_size": 0.1}}, "steps": 5}
TUNED = {"a": {"type": "OGDA", "step_size": {"tune": [0.1, 0.2]}}}


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({}, {"steps": 6}, "in steps"),
        ({}, {"checkpoints": 2}, "in checkpoints"),
        ({}, {"keep_points": True}, "in keep_points"),
        ({}, {"regret": False}, "in regret"),
        ({}, {"metrics": ["gap"]}, "in metrics"),
        ({}, {"feedback": "SampledActions"}, "in feedback.type"),
        ({}, {"learners": {"a": OGDA(0.2)}}, "a run of a, .* in learner.step_size"),
        ({"game": MatrixGame([[2, 0], [0, 1]])}, {"game": MatrixGame([[3, 0], [0, 1]])}, "payoff"),
        ({}, {"game": {"type": "rps", "start": "random"}}, "in game.start"),
        (
            {"learners": {"a": ("EG", [1, 0, 0])}},
            {"learners": {"a": ("EG", [0, 1, 0])}},
            "dual.point",
        ),
        ({}, {"learners": TUNED}, "a run of a, which differs"),
        ({"learners": TUNED}, {"tuning_seeds": 3}, "in tuning_seeds"),
        ({"learners": TUNED}, {"tuning_metric": "average_gap"}, "in tuning_metric"),
        ({"learners": TUNED}, {"tuning_budget": 1}, "a run of a"),
        (
            {"learners": TUNED},
            {"learners": {"a": {"type": "OGDA", "step_size": {"tune": [0.1, 0.2, 0.3]}}}},
            "in candidates",
        ),
    ],
)
def test_a_changed_setting_is_named(first, second, message, tmp_path):
    sweep(folder=tmp_path, **BASE | first)
    with pytest.raises(FileExistsError, match=message):
        sweep(folder=tmp_path, **BASE | first | second)


def test_another_way_to_write_the_same_sweep_is_no_change(tmp_path, played):
    sweep(folder=tmp_path, **BASE)
    played.clear()
    game = NAMED_GAMES["rps"]()
    sweep(folder=tmp_path, game=game, learners={"a": OGDA(0.1)}, steps=5.0, seeds=range(8))
    assert not played


def test_another_version_is_refused(tmp_path, monkeypatch):
    sweep(folder=tmp_path, **BASE)
    monkeypatch.setattr("importlib.metadata.version", lambda name: "99")
    with pytest.raises(FileExistsError, match="the version of saddlegym"):
        sweep(folder=tmp_path, **BASE)


def test_a_file_that_a_function_reads_counts(tmp_path):
    def game():
        return MatrixGame([[float((tmp_path / "p").read_text()), 0], [0, 1]])

    (tmp_path / "p").write_text("2")
    sweep(folder=tmp_path / "out", **BASE | {"game": game})
    (tmp_path / "p").write_text("3")
    with pytest.raises(FileExistsError, match=r"game\.payoff"):
        sweep(folder=tmp_path / "out", **BASE | {"game": game})


def test_the_game_of_every_seed_counts(tmp_path):
    def game(seed):
        return MatrixGame([[corners[seed], 0], [0, 1]])

    corners, settings = [1, 2, 3], BASE | {"game": {"type": game, "seed": "each"}, "seeds": 3}
    sweep(folder=tmp_path, **settings)
    corners[2] = 4
    with pytest.raises(FileExistsError, match=r"at seed=2, .* game\.payoff"):
        sweep(folder=tmp_path, **settings)


def test_a_tuned_learners_own_games_count_though_its_trials_play_others(tmp_path):
    def run_with(shifts):
        def game(seed):
            shift, domains = shifts.get(seed, 0), {"x_domain": Reals(1), "y_domain": Reals(1)}
            functions = {"dF_dx": lambda x, y: y, "dF_dy": lambda x, y: x - shift}
            return CustomGame(**functions, **domains, lipschitz=1, start=([1], [1]))

        pooled = {"game": {"type": game, "seed": "each"}, "seeds": 2, "tuning_seeds": 1}
        sweep(folder=tmp_path, **BASE | pooled | {"learners": TUNED})

    for _ in range(2):
        run_with({1: 0.5})
    with pytest.raises(FileExistsError, match="at seed=1, which differs"):
        run_with({1: 0.25})


def test_a_default_of_the_package_counts(tmp_path, monkeypatch):
    (data := tmp_path / "data.csv").write_text(
        "x,y\n" + "".join(f"{i},{i**2 % 7}\n" for i in range(9))
    )
    settings = BASE | {"game": {"type": "cvar", "file": data, "target": "y"}}
    sweep(folder=tmp_path / "out", **settings)
    monkeypatch.setitem(file_games.DATA_GAMES["cvar"]._own, "alpha", 0.5)
    with pytest.raises(FileExistsError, match=r"game\.alpha"):
        sweep(folder=tmp_path / "out", **settings)


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("payoffs.csv", "2", "3", r"game\.payoff"),
        ("mine.py", "rate=0.1", "rate=0.2", r"learner\.rate"),
        ("mine_too.py", "1.0", "0.9", "plays differently"),
        ("mine_too.py", "def", "# A comment\ndef", None),
    ],
)
def test_the_files_of_a_scenario_count(
    finished, file, old, new, message, scenario, tmp_path, played
):
    (tmp_path / "payoffs.csv").write_text("2,-1\n-1,1\n")
    path = scenario('game.file = "payoffs.csv"\nlearners = "mine:Descent"\nsteps = 5\nseeds = 2')
    with pytest.MonkeyPatch.context() as patch:
        if not finished:
            patch.setattr("saddlegym.scenarios.Result.save", lambda *_, **__: 1 / 0)
        with suppress(ZeroDivisionError):
            sweep(path, folder=tmp_path / "out")
    before = contents(tmp_path / "out")
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    if file.endswith(".py"):
        with pytest.raises(RuntimeError, match="changed since it was imported"):
            sweep(path)
        del sys.modules["mine"], sys.modules["mine_too"]
    played.clear()
    if message:
        with pytest.raises(FileExistsError, match=message):
            sweep(path, folder=tmp_path / "out")
        assert contents(tmp_path / "out") == before
    else:
        assert len(sweep(path, folder=tmp_path / "out").runs) == 2
    assert not played


def test_every_built_in_object_has_a_digest_of_its_own():
    games = [make(**SMALLER.get(name, {})) for name, make in NAMED_GAMES.items()]
    kinds = [make for make in builders("learner").values() if isinstance(make, type)]
    learners = [make(OGDA()) if make is Alternating else make() for make in kinds]
    digests = [code_digests(each).whole for each in (*games, *learners)]
    assert len({*digests} - {None}) == len(digests)


def test_a_compiled_learners_signature_counts(tmp_path):
    """Its schedule reads a file late in the run, which no digest of code can see."""

    class Signed(OGDA):
        compiled = True

        def signature(self, briefing):
            return str(self.step_size(briefing.horizon))

    learner = Signed(lambda t: 0.1 if t < 90 else float((tmp_path / "rate").read_text()))
    (tmp_path / "rate").write_text("0.01")
    sweep(folder=tmp_path / "out", game="rps", learners=learner, steps=100)
    (tmp_path / "rate").write_text("0.02")
    with pytest.raises(FileExistsError, match="plays differently"):
        sweep(folder=tmp_path / "out", game="rps", learners=learner, steps=100)


def test_a_late_change_counts_though_the_gap_is_tiny_by_then(tmp_path):
    def run_with(late):
        learner = OGDA(lambda t: 0.1 if t < 1300 else late)
        return sweep(folder=tmp_path, game="rps", learners=learner, steps=1400, seeds=1)

    assert 1e-10 < run_with(0.1).summary()["mean"].item() < 1e-8
    with pytest.raises(FileExistsError, match="plays differently"):
        run_with(0.001)

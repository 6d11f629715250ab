"""A faulty scenario gets a clear error before anything is played."""

import copy
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saddlegym.scenarios import sweep
from saddlegym.scenarios.sweeps.builder import Builder
from saddlegym.scenarios.sweeps.scenario import Scenario

BASE = {"game": 'game = "rps"', "learners": 'learners = "EG"'}
WIDE = f"{{ grid = {list(range(1, 1001))} }}"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("stesp = 5", "unknown setting 'stesp'; did you mean 'steps'"),
        ('game = "rsp"', "game: unknown game 'rsp'; did you mean 'rps'"),
        ('game = { type = "blotto", soldier = 4 }', "did you mean 'soldiers'"),
        ('game = { typ = "blotto" }', "did you mean 'type'"),
        ('game = { file = "nowhere.csv" }', "there is no file"),
        ('game = "pay.csv"', 'write { file = "pay.csv" }'),
        ('feedback = { type = "gaussian", std = [0.1, 1] }', r"std = \{ grid = \[0.1, 1\] \}"),
        ('game = ["rps", "blotto"]', "a game is a name"),
        ('feedback = "GaussianNoise"', "needs a value for std"),
        ('feedback = { type = "gaussian", std = { gird = [1] } }', "std: .* did you mean 'grid'"),
        ('feedback = { type = "gaussian", std = { grid = [1, -1] } }', "must not be negative"),
        ('feedback = { type = "gaussian", std = { grid = [1, 1.0] } }', "has 1 twice"),
        ('feedback = { type = "gaussian", std = { grid = [] } }', "takes a list"),
        ('feedback = { type = "gaussian", std = { tune = [1] } }', "only a learner's"),
        ("steps = [10, 20]", r"write steps = \{ grid"),
        ("steps = 1e30", "steps must be at most"),
        ("steps = 0.5", "steps must be a whole number"),
        ("steps = { grid = [100, 5] }\ncheckpoints = [50]", "steps=5: checkpoints must be"),
        ('keep_points = "false"', "must be True or False"),
        ('metrics = ["gab"]', "did you mean 'gap'"),
        ("learners = []", "at least one learner"),
        ('learners = ["EG", "eg"]', "two learners are named 'EG'"),
        ('learners = { a = { type = "EG", stepsize = 1 } }', "learner a: .*'step_size'"),
        ('learners = { a = { type = "PSEG", schedule = "harmonik" } }', "'harmonic'"),
        ('learners = { a = { primal = "EG" } }', "both primal and dual"),
        ('learners = { a = "EG", steps = 5 }', r"write it above \[learners\]"),
        ('game = { grid = ["rps", "bilinear"] }\nlearners = "MWU"', "game=bilinear: MWU"),
        ("tuning_budget = 3", "need a learner with"),
        ('learners = { tune = ["EG", "OGDA"] }\ntuning_seeds = [7, 8]', r"both have \[7\]"),
        ('learners = { tune = ["EG", "OGDA"] }\ntuning_metric = "gpa"', "did you mean 'gap'"),
        ("[cases.a]\nstep = 4", "cases.a: unknown setting 'step'"),
        (f"steps = {WIDE}\nseeds = {WIDE}\ncheckpoints = {WIDE}", "1,000,000,000 pairings"),
        ("seeds = 1e6\ncheckpoints = 1e4", "GiB of memory"),
        ("steps = = 4", "scenario.toml: Invalid value"),
        (f"steps = {'[' * 5000}{']' * 5000}", "nested too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_faults_are_named(lines, message, scenario, played, tmp_path):
    kept = [line for key, line in BASE.items() if f"{key} =" not in lines]
    with pytest.raises((ValueError, TypeError), match=message):
        sweep(scenario("\n".join([*kept, lines])), folder=tmp_path / "out")
    assert not played
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("os:system", "only your own modules"),
        ("this:s", "only your own modules"),
        ("nashpy:Game", "installed library"),
        ("saddlegym.scenarios.cli:main", "only your own modules"),
        ("mine:system", "unknown definition in mine"),
        ("mine:os.system", "module:name"),
        ("mine:shell", "neither a learner class"),
        ("mine:Decsent", "did you mean 'Descent'"),
        ("absent:Descent", "there is no module absent"),
    ],
)
def test_an_import_path_reaches_only_the_users_learners(path, message, scenario, tmp_path):
    mark = tmp_path / "ran"
    file = scenario(f'game = "rps"\nlearners.a = {{ type = "{path}", command = "touch {mark}" }}')
    with pytest.raises(ValueError, match=message):
        sweep(file)
    assert not mark.exists()
    assert "this" not in sys.modules


def test_a_module_is_never_taken_from_another_scenarios_folder(scenario, tmp_path):
    file = scenario('game = "rps"\nlearners = "mine:Descent"\nsteps = 1\nseeds = 1')
    sweep(file)
    (other := tmp_path / "other").mkdir()
    for name in (file.name, "mine.py"):
        (other / name).write_text((tmp_path / name).read_text())
    with pytest.raises(ValueError, match="is hidden by"):
        sweep(other / file.name)


SOUND = {
    "game": {"grid": ["rps", {"type": "MatrixGame", "payoff": [[1, 0], [0, 2]], "name": "m"}]},
    "feedback": {"type": "GaussianNoise", "std": {"grid": [0.1, 1]}},
    "learners": {
        "a": {"type": "PSEG", "schedule": {"type": "Harmonic", "c0": 12}, "center": "start"},
        "b": {"primal": "EG", "dual": {"type": "OGDA", "step_size": {"tune": [0.1, 0.2]}}},
    },
    "steps": 10,
    "seeds": [0, 1],
    "checkpoints": 3,
    "metrics": ["gap"],
    "tuning_seeds": 2,
    "cases": {"one": {"regret": True}},
}
KEYS = [*SOUND, "grid", "tune", "type", "file", "function", "primal", "dual", "start", "labels"]
WORDS = st.sampled_from([*KEYS, "rps", "EG", "Power", "Simplex", "n", "a:b", "", "\0", "target"])
NUMBERS = st.sampled_from([0, 1, -1, 3, 0.5, 1e300, 10**400, float("nan"), float("inf"), True])
VALUES = st.recursive(
    WORDS | NUMBERS | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def damaged(draw):
    node = whole = copy.deepcopy(SOUND)
    while True:
        key = draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and draw(st.integers(0, 3))):
            break
        node = node[key]
    node[draw(WORDS) if isinstance(node, dict) and draw(st.booleans()) else key] = draw(VALUES)
    return whole


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(damaged())
def test_any_damage_gives_a_scenario_or_a_clear_error(scenario_settings):
    try:
        assert Scenario(scenario_settings, Builder(Path())).cells
    except (ValueError, TypeError) as error:
        pythons_own = ("unhashable", "not iterable", "has no len", "not subscriptable", "unpack")
        assert not any(words in str(error) for words in pythons_own)

"""Every flag of every public name refuses a word, which Python would take as true."""

import importlib.util
import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from saddlegym.envs import Reals, make_env, make_game
from saddlegym.envs.checks import flag
from saddlegym.learners import GDA
from saddlegym.scenarios import run

update = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[1] / "docs/reference/update.py"))
)


def public_flags():
    for page in update.pages().values():
        for _, name, _ in update.ENTRY.findall(page):
            if not update.parameters(found := update.find(name)):
                continue
            for each in inspect.signature(found).parameters.values():
                if isinstance(each.default, bool) or re.search(r"\bbool\b", str(each.annotation)):
                    yield name, each.name


@pytest.mark.parametrize(("name", "option"), list(public_flags()))
def test_a_word_is_no_flag(name, option, tmp_path):
    if name == "SB3Player" and not importlib.util.find_spec("stable_baselines3"):
        pytest.skip("it needs the extra rl")
    (program := tmp_path / "p.lp").write_text("minimize\n x\nsubject to\n x >= 1\nend\n")
    env = make_env("rps", max_cycles=2)
    required = {"env": env, "game": make_game("rps"), "learners": GDA(), "c": [1]}
    required |= {"X": [0, 1, 2], "y": [0, 1, 3], "path": program, "folder": tmp_path / "out"}
    required |= {"dF_dx": lambda x, y: y, "dF_dy": lambda x, y: x}
    required |= {"x_domain": Reals(1), "y_domain": Reals(1)}
    found = update.find(name)
    own = inspect.signature(found).parameters
    if "self" in own:
        required["self"] = run(env, GDA(), seeds=1)
    given = {
        key: required[key]
        for key in own.keys() & required.keys()
        if own[key].default is own[key].empty
    }
    with pytest.raises(TypeError, match=f"{option} must be True or False, got 'no'"):
        found(**given, **{option: "no"})


def test_a_flag_is_a_truth_value_or_a_bit():
    assert [flag("it", each) for each in (True, np.False_, 1, np.int64(0))] == [True, False] * 2
    for value in 2, 0.5, None, "", [True], np.ones(2, bool):
        with pytest.raises(TypeError):
            flag("it", value)

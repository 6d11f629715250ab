import pickle

import gymnasium
import matplotlib
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from saddlegym.envs import AGENTS, MatrixGame, SaddleEnv, make_env
from saddlegym.envs.rendering.trail import TRIANGLE, Trail
from support import uniform_game


@pytest.fixture(autouse=True)
def _no_display():
    matplotlib.use("agg")


def play(env, x, y):
    return env.step(dict(zip(AGENTS, (x, y), strict=True)))


@pytest.mark.filterwarnings("error::UserWarning")
def test_every_mode_passes_gymnasiums_check():
    check_env(gymnasium.make("saddlegym/shifted-bilinear-v0").unwrapped)


def test_text_shows_where_each_player_is_and_the_gap():
    env = make_env("rps", render_mode="ansi")
    env.reset(seed=0)
    play(env, [0, 0, 1], [1, 0, 0])
    lines = env.render().splitlines()
    assert lines[0].startswith("rps   step 1   gap 2 ")
    primal, dual = (lines[lines.index(agent) + 1 :] for agent in AGENTS)
    assert (primal[0].strip(), primal[1].strip()) == ("scissors", "@")
    assert (dual[11][0], dual[12].split()) == ("@", ["rock", "paper"])
    assert lines[-2].endswith("between 1.4 and 2")
    assert lines[-1][0] + lines[-1][-1] == "▁█"


def test_three_actions_make_a_triangle_two_scalars_a_plane_and_the_rest_bars():
    trail = Trail(uniform_game(0, 3, 4), ("gap",))
    for step, x in enumerate(np.eye(3)):
        trail.record(step, x, np.arange(4) / 6, {"gap": 1.0})
    triangle, bars = trail.panels()
    assert triangle.values == pytest.approx(TRIANGLE)
    assert bars.values == pytest.approx(np.arange(4) / 6)

    env = make_env("bilinear", render_mode="ansi")
    env.reset()
    play(env, [-2], [5])
    assert "x from -2 to 1" in env.render()
    assert "y from 1 to 5" in env.render()
    assert "restricted gap" in env.render()


@pytest.mark.parametrize(
    ("game", "metrics"),
    [
        (
            MatrixGame(
                np.eye(3, 4), labels=(["$\\x$", "\x1b[2J", "c"], list("a$$d")), name="$\\y$"
            ),
            None,
        ),
        (uniform_game(0, 1, 300), ()),
        (MatrixGame(np.zeros((2, 2))), ["residual"]),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:Glyph")
def test_pictures_follow_the_play_whatever_the_game_and_its_labels(game, metrics):
    env = SaddleEnv(game, metrics=metrics, render_mode="rgb_array")
    env.reset()
    first = env.render()
    play(env, *(np.eye(domain.n)[0] for domain in game.domains))
    second = env.render()
    assert (first.shape, first.dtype) == (second.shape, np.uint8) == ((360, 960, 3), np.uint8)
    assert (first[40:] != second[40:]).any()  # Below the heading.
    env.render_mode = "ansi"
    assert "\x1b" not in env.render()
    assert not pyplot.get_fignums()


def test_the_trail_keeps_the_start_and_stays_small():
    game = uniform_game(0, 3, 500)
    trail = Trail(game, ("gap",))
    for step in range(30_001):
        trail.record(step, *game.start, {"gap": float(step)})
    _, steps, gaps = trail.curve()
    assert (steps[0], steps[-1]) == (0, 30_000)
    assert steps.tolist() == gaps.tolist() == sorted(set(steps))
    assert len(steps) < 900
    trail.record(0, *game.start, {"gap": 1.0})
    assert trail.curve()[1].tolist() == [0]


def test_human_mode_prints_each_step_where_there_is_no_display(capsys):
    env = make_env("blotto", render_mode="human")
    env.reset()
    play(env, *env.game.start)
    shown = capsys.readouterr().out
    assert shown.count("blotto   step") == 2
    assert not pyplot.get_fignums()


def test_human_mode_redraws_one_window_until_it_is_closed(monkeypatch):
    monkeypatch.setattr(FigureCanvasAgg, "required_interactive_framework", "headless")
    monkeypatch.setattr(matplotlib.figure.Figure, "show", lambda figure: None)
    env = make_env("bilinear", render_mode="human")
    env.reset()
    play(env, [0], [0])
    (number,) = pyplot.get_fignums()
    assert "step 1" in pyplot.figure(number).get_suptitle()
    assert pickle.loads(pickle.dumps(env)).steps == 1
    env.close()
    assert not pyplot.get_fignums()


def test_misuse_is_named():
    with pytest.raises(ValueError, match="did you mean 'rgb_array'"):
        make_env("rps", render_mode="rgb-array")
    with pytest.raises(RuntimeError, match="pass render_mode"):
        make_env("rps").render()
    with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
        make_env("rps", render_mode="ansi").render()

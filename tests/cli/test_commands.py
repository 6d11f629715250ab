"""The commands as a user types them."""

import io
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from saddlegym.envs import NAMED_GAMES, GaussianNoise, HuberRegression, SaddleEnv, make_game
from saddlegym.learners import GOMA, OGDA, PSEG
from saddlegym.scenarios import catalogue, load_result, run
from saddlegym.scenarios.cli import main
from saddlegym.scenarios.sweeps.builder import Builder

pytestmark = pytest.mark.usefixtures("blank_plots")
QUICK = "--steps 20 --seeds 2"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("rows", ["0,-1,3\n1,0,-1\n-3,1,0", "500,0,1e3\n1e3,500,0\n0,1e3,500"])
def test_by_default_three_learners_converge_where_two_stall(rows, saddlegym):
    Path("payoffs.csv").write_text(rows)
    out = saddlegym("run payoffs.csv")
    result = load_result("results/payoffs")
    gaps = result.summary().set_index("learner")["mean"]
    assert max(gaps[["PS-EG", "PS-OGDA", "GOMA"]]) < min(gaps[["EG", "OGDA"]]) / 3
    assert result.table.query("step == 1")["gap"].min() > 5 * gaps["PS-EG"]
    assert f"std={50.0 if '500' in rows else 0.3}" in out
    assert Path("results/payoffs/plot.png").read_bytes().startswith(b"\x89PNG")


def test_options_give_the_run_that_they_describe(saddlegym):
    learners = '--learner ps_eg --learner "ogda(step_size=0.1)" --learner "PSEG vs goma"'
    saddlegym(f'run "Blotto(soldiers=3)" {learners} --noise 2 --steps 3e1 --seeds 2 --out a/b')
    env = SaddleEnv(make_game("blotto", soldiers=3), GaussianNoise(2), max_cycles=30)
    named = {"PS-EG": PSEG(), "OGDA(step_size=0.1)": OGDA(0.1), "PS-EG vs GOMA": (PSEG(), GOMA())}
    assert_frame_equal(load_result("a/b").table, run(env, named, seeds=2).table, check_exact=True)


@pytest.mark.parametrize("name", ["ppo", "a2c", "sac", "dqn"])
def test_rl_algorithms_are_learners(name):
    assert Builder(Path()).build("learner", name).algorithm == name.upper()


def test_running_twice_loses_nothing(saddlegym):
    saddlegym(f"run rps {QUICK}")
    first = contents("results/rps")
    assert "results/rps-2" in saddlegym(f"run rps {QUICK}")
    assert "already run" in saddlegym(f"run rps {QUICK} --out results/rps")
    assert "in steps" in saddlegym("run rps --steps 1e11 --out results/rps", fails=True)
    assert contents("results/rps") == first

    Path("plot.png").write_text("the user's own")
    assert "plot.png is in the way" in saddlegym("run rps --steps 1e11 --out .", fails=True)


def test_show_prints_the_scenario_that_run_plays(saddlegym):
    Path("mine.toml").write_text(saddlegym("show random-matrix"))
    saddlegym(f"run mine.toml {QUICK}")
    saddlegym(f"run random-matrix {QUICK}")
    assert_frame_equal(
        load_result("results/mine").table, load_result("results/random-matrix").table
    )


def test_a_sweeps_folder_gives_a_report(saddlegym, monkeypatch):
    monkeypatch.setattr("saddlegym.scenarios.results.report._write_figures", lambda *_: [])
    Path("s.toml").write_text('game = "rps"\nlearners = ["EG"]\nsteps = { grid = [10, 20] }')
    assert "varies its steps" in saddlegym("run s.toml --steps 5", fails=True)
    saddlegym("run s.toml --noise 0.5 --out out")
    assert "report.html" in saddlegym("report out")
    assert pd.read_csv("out/report/final.csv")["steps"].tolist() == [10, 20]


def test_solve_keeps_labels_as_text(saddlegym):
    Path("g.csv").write_text(",left,right\nup\x1b[2J,2,-1\ndown,-1,1\n")
    lines = [line.split() for line in saddlegym("solve g.csv").splitlines()]
    assert lines[1][-1] == "0.2"
    assert all(row in lines for row in ([r"up\x1b[2J", "0.4"], ["down", "0.6"], ["right", "0.6"]))
    assert "x = 1\ny = -0.5" in saddlegym("solve shifted-bilinear")


def test_coefficients_are_in_the_users_units(saddlegym):
    size = np.random.default_rng(0).uniform(100, 900, 30)
    price = 5000 + 30 * size + np.where(np.arange(30) == 4, 9000, 0)
    pd.DataFrame({"id": range(30), "size": size, "price": price}).to_csv("d.csv", index=False)
    table = "d.csv --game huber --target price --exclude id"
    solved = dict(line.split() for line in saddlegym(f"solve {table} --delta 0").splitlines()[-2:])
    assert solved == {"size": "30", "intercept": "5000"}

    out = saddlegym(f"run {table} --delta 0.05 --learner ps-ogda --steps 2e4 --seeds 2")
    saved = pd.read_csv("results/d/coefficients.csv").groupby("coefficient")["value"].mean()
    assert saved.to_dict() == pytest.approx({"size": 30, "intercept": 5000}, rel=0.1)
    assert ["size", f"{saved['size']:.4g}"] in [line.split() for line in out.splitlines()]


def test_the_unit_and_a_constant_model_are_stated(saddlegym):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=60), "y": rng.uniform(0, 9, 60)})
    table.assign(sign=rng.choice(["a", "b"], 60)).to_csv("d.csv", index=False)
    unit = f"units of {HuberRegression(table[['x']], table['y']).unit:.6g}\n"
    for command in ("solve", f"run {QUICK} --learner eg"):
        out = saddlegym(f"{command} d.csv --game huber --target y --exclude sign")
        assert unit in out and "constant" not in out
    out = saddlegym("solve d.csv --game cvar --target sign")
    assert "the constant one" in out and "units of 1" not in out
    assert [line.split()[1] for line in out.splitlines()[-4:-1]] == ["0", "0", "0"]


def test_list_names_everything(saddlegym):
    names = {line.split()[0] for line in saddlegym("list").splitlines() if line.startswith("  ")}
    assert names >= {*NAMED_GAMES, *catalogue.entries(), "PS-EG", "PPO", "Minibatch"}


def test_list_sorts_the_learners_and_the_feedback(saddlegym):
    for section in saddlegym("list").split("\n\n")[-2:]:
        names = [line.split()[0].lower() for line in section.splitlines()[1:]]
        assert names == sorted(names)
        assert len({line.split(maxsplit=1)[1] for line in section.splitlines()[1:]}) == len(names)


def test_a_bandit_run_shows_the_gap_of_the_average(saddlegym):
    header, row = saddlegym(f"run rps --feedback bandit {QUICK}").splitlines()[1:3]
    printed = dict(zip(header.split(), row.split(), strict=True))["average_gap"]
    assert printed == f"{load_result('results/rps').summary('average_gap')['mean'][0]:.3g}"


def test_version(saddlegym):
    assert saddlegym("--version") == f"saddlegym {version('saddlegym')}\n"


def test_a_solved_start_is_moved_for_a_scenario_as_for_its_file(saddlegym):
    Path("g.csv").write_text("0,-1,1\n1,0,-1\n-1,1,0")
    Path("s.toml").write_text('game.file = "g.csv"')
    Path("m.toml").write_text(
        'game = { type = "MatrixGame", payoff = [[0,-1,1], [1,0,-1], [-1,1,0]] }'
    )
    options = f"{QUICK} --learner eg --feedback exact"
    for subject in ("g.csv", "s.toml", "m.toml"):
        assert saddlegym(f"run {subject} {options}").count("start elsewhere") == 1
    assert_frame_equal(load_result("results/s").table, table := load_result("results/g").table)
    assert_frame_equal(load_result("results/m").table, table)
    assert table["gap"].min() > 0.1

    Path("s.toml").write_text('game = { file = "g.csv", start = [[1, 0, 0], [1, 0, 0]] }')
    assert "start elsewhere" not in saddlegym(f"run s.toml {options}")


def test_solve_hints_that_a_tall_table_may_be_samples(saddlegym):
    Path("tall.csv").write_text("x,y\n1,2\n3,4\n2,7\n")
    Path("square.csv").write_text("x,y\n1,2\n3,4\n")
    assert "--game and --target" in saddlegym("solve tall.csv")
    assert "--game" not in saddlegym("solve square.csv")


def test_commands_say_what_they_read(saddlegym):
    Path("g.csv").write_text("price,5,10,25\nlow,1,-2,3\nhigh,0,1,-1\n")
    assert "--labels both" in saddlegym("solve g.csv", fails=True)
    assert "3 × 3 payoffs, with labels on the rows\n" in saddlegym("solve g.csv --labels rows")
    Path("s.toml").write_text(saddlegym("show g.csv --labels both"))
    read = "Read g: 2 × 3 payoffs, with labels on the rows and columns"
    for subject in ("g.csv --labels both", "s.toml"):
        out = saddlegym(f"run {subject} --steps 2e1 --seeds 1e1 --learner eg")
        assert out.splitlines()[1] == read
        assert "10 seeds" in out
    Path("d.csv").write_text("id,x,z,y\na,1,2,2\nb,3,1,3\nc,4,4,5\nd,2,2,9\n")
    out = saddlegym("solve d.csv --game huber --target y --exclude id")
    assert "Read d: 4 rows, the target and 2 feature columns (x, z)" in out


def test_show_writes_utf8_in_any_locale(tmp_path, monkeypatch):
    (path := tmp_path / "é.csv").write_text("2,-1\n-1,1")
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["show", str(path)]) == 0
    out.flush()
    assert tomllib.loads(out.buffer.getvalue().decode())["game"]["file"] == str(path)


def test_no_catalogue_entry_hides_a_game():
    assert not {*catalogue.entries()} & {*NAMED_GAMES}


def test_an_entry_is_a_file_in_the_catalogue(saddlegym, tmp_path, monkeypatch):
    (folder := tmp_path / "catalogue").mkdir()
    monkeypatch.setattr(catalogue, "_FOLDER", folder)
    monkeypatch.setattr(catalogue, "__path__", [str(folder)])
    (folder / "_shared.py").touch()
    (folder / "in_toml.toml").write_text('description = "Plain"\ngame = "rps"\nlearners = "EG"')
    (folder / "in_python.toml").write_text('description = "Coded."\ngame = "rps"\nlearners = "EG"')
    (folder / "in_python.py").write_text(
        "def present(result):\n    return result.runs[['seed']].add_prefix('own '), result.plot()\n"
    )
    described = {name: entry.description for name, entry in catalogue.entries().items()}
    assert described == {"in-python": "Coded.", "in-toml": "Plain"}
    assert "GOMA" in saddlegym(f"run in-toml {QUICK} --learner goma")
    assert "own seed" in saddlegym("run in-python --seeds 3 --out out")
    assert len(load_result("out").runs) == 3
    assert "--noise does not apply" in saddlegym("run in-python --noise 1", fails=True)
    del sys.modules[f"{catalogue.__name__}.in_python"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("frob", "No such command"),
        ("run", "Missing argument"),
        ("run rps --stpes 4", "--steps"),
        ("run rps --steps many", "--steps"),
        ("run rps --steps 0", "--steps must be at least 1"),
        ("run rps --seeds 2.5", "--seeds must be a whole number"),
        ("run rps --labels both", "--labels applies to a payoff table"),
        ("solve data.csv --labels row", "did you mean 'rows'"),
        ("solve data.csv --labels rows --game huber --target y", "--labels applies to a payoff"),
        ("run rps --noise -1", "--noise must not be negative"),
        ("run rps --noise nan", "--noise must be finite"),
        ("run rps --noise 1 --feedback exact", "--noise does not apply"),
        ("run rps --feedback 'minibatch(size=3)'", "Minibatch needs"),
        ("run biased-rsp", "did you mean 'biased-rps'"),
        ("run rps --learner psegg", "did you mean 'PS-EG'"),
        ("run rps --learner 'eg(step_size'", "cannot read"),
        ("run rps --delta 1", "--delta applies to a data table"),
        ("run rps --out ragged.csv/out", "ragged.csv is a file"),
        ("run rps --scheduler ''", "needs an address"),
        ("run absent.csv", "there is no file absent.csv"),
        ("run ragged.csv", "row 2"),
        ("run data.csv", "add --game and --target"),
        ("run data.csv --target y", "--target needs --game"),
        ("run data.csv --game huber", "needs --target"),
        ("run data.csv --game hubert --target y", "did you mean 'huber'"),
        ("run data.csv --game huber --target y --alpha 0.5", "huber option 'alpha'"),
        ("run data.csv --game worst-group --target y", "needs a value for groups"),
        ("solve data.csv --game huber --target y", "row 3, column 'x'"),
        ("report .", "not a saved result"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(line, message, saddlegym):
    Path("ragged.csv").write_text("1,2\n3\n4,5\n")
    Path("data.csv").write_text("x,y\n1,2\nn/a,3\n4,5\n")
    assert message in saddlegym(line, fails=True)
    assert not Path("results").exists()


def test_another_metric_is_printed_and_saved(saddlegym):
    options = f"{QUICK} --learner eg --metric solution_distance --out out"
    assert "solution_distance" in saddlegym(f"""run 'rps(start="random")' {options}""")
    assert {"gap", "solution_distance"} < {*load_result("out").metrics}


def test_a_vector_is_a_fixed_opponent(saddlegym, blank_plots):
    saddlegym('run rps --learner "ogda vs [0.5, 0.3, 0.2]" --steps 10 --out out')
    result = load_result("out")
    assert [*result.scores.values()] == ["primal_regret_per_step"]
    assert result.strategies[result.learners[0]][1][0] == pytest.approx([0.5, 0.3, 0.2])

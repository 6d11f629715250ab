import graphlib
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import grimp
from support import python

ROOT = Path(__file__).parents[1]
PACKAGES = ("envs", "learners", "scenarios")


def test_the_wheel_is_whole_and_runs_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for package in PACKAGES:
        shutil.copytree(
            ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    files = [
        path for package in PACKAGES for path in (source / package).rglob("*") if path.is_file()
    ]

    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info" not in name}
        wheel.extractall(site)
    assert shipped == {f"saddlegym/{path.relative_to(source).as_posix()}" for path in files}
    assert {f"saddlegym/{package}/py.typed" for package in PACKAGES} <= shipped

    (tmp_path / "payoffs.csv").write_text("2,-1\n-1,1\n")
    code = (
        "import sys, saddlegym.scenarios.cli as cli; print(cli.__file__);"
        "sys.argv = 'saddlegym run payoffs.csv --steps 20 --out out'.split();"
        "sys.exit(cli.main())"
    )
    # The other tests compile these same files, so here one kernel is enough.
    variables = os.environ | {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": ""}
    done = python(code, cwd=tmp_path, env=variables | {"NUMBA_DISABLE_JIT": "1"})
    assert done.stdout.startswith(str(site))
    assert (tmp_path / "out" / "plot.png").stat().st_size > 10_000
    python("from saddlegym.envs.kernels import in_turn; in_turn()()", cwd=tmp_path, env=variables)
    assert any(site.rglob("*.nbc"))


LIGHT_USES = """
import sys, gymnasium, saddlegym.learners.rl.player
from saddlegym.envs import load_game, make_game

load_game("payoffs.csv")
env = gymnasium.make("saddlegym/rps-v0", render_mode="rgb_array")
env.reset(), env.step([0, 0, 0]), env.close()
game = make_game("quadratic")
assert game.gap(*game.start) > 0
print(*sys.modules)

import saddlegym.scenarios.results
print(*sys.modules)
"""


def test_heavy_libraries_load_only_when_they_are_used(tmp_path):
    (tmp_path / "payoffs.csv").write_text("1,2\n3,4")
    playing, results = map(str.split, python(LIGHT_USES, cwd=tmp_path).stdout.splitlines())
    assert not {"torch", "cvxpy", "pandas", "matplotlib"} & {*playing}
    assert not {"matplotlib", "jinja2"} & {*results}


def test_no_files_import_each_other():
    """Not even within a function, or for the type checker alone."""
    graph = grimp.build_graph(*(f"saddlegym.{package}" for package in PACKAGES), cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len([*graphlib.TopologicalSorter(imports).static_order()]) == len(graph.modules)

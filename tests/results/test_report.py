import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from results.made_up import STEPS, diverging, make, power_law
from saddlegym.scenarios.results import combine, fit_slope, mean_interval, report, write_report
from saddlegym.scenarios.results.report import report_figures
from saddlegym.scenarios.results.tables import latex_scores, latex_table, report_tables

pytestmark = pytest.mark.usefixtures("quick_figures")

NAMES = ["<script>&", "=a_b", r"$\bad$"]
VALUES = dict(zip(NAMES, [power_law(-0.5), power_law(-0.5) + 1, diverging()], strict=True))
SMALL = make({"a": power_law(-1, seeds=1)}, metrics=["residual"])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def visible(folder):
    return {path.name for path in folder.iterdir()} - {".report-files", ".result.lock"}


@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")
def test_a_whole_report_and_the_next_one_in_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "DPI", 40)
    (tmp_path / "notes.txt").write_text("mine")
    page = Page(write_report(make(VALUES, name="</title><script>", restricted=True), tmp_path))
    assert visible(tmp_path) == {"notes.txt", "report.html"} | {
        f"{stem}.{suffix}"
        for stems, suffixes in [
            (["convergence", "last-and-average", "regret", "trajectories"], ["png", "pdf"]),
            (["final", "differences"], ["csv", "tex"]),
        ]
        for stem in stems
        for suffix in suffixes
    }
    assert {*NAMES, "restricted gap", "∞"} <= set(page.texts)
    assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
    sources = [attributes["src"][:15] for _, attributes in page.tags if "src" in attributes]
    assert sources == ["data:image/png;"] * 4
    assert pd.read_csv(tmp_path / "final.csv")["learner"].tolist() == [f"'{n}" for n in NAMES]
    assert b"/Type3" not in (tmp_path / "regret.pdf").read_bytes()

    write_report(combine([({"game": "<i>"}, SMALL)]), tmp_path)
    kept = {"notes.txt", "report.html", "convergence.png", "convergence.pdf"}
    kept |= {"trajectories-1.png", "trajectories-1.pdf"}
    assert visible(tmp_path) == kept | {"final.csv", "final.tex"}
    assert "<i>" in Page(tmp_path / "report.html").texts


def test_refusals_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_write_figures", lambda *_: [])
    (tmp_path / "final.tex").write_text("mine")
    with pytest.raises(FileExistsError, match="not from an earlier report"):
        write_report(SMALL, tmp_path)
    with pytest.raises(ValueError, match="nothing to report"):
        write_report(make({"a": power_law(-1)}, metrics=()), tmp_path)
    assert {name: (tmp_path / name).read_text() for name in visible(tmp_path)} == {
        "final.tex": "mine"
    }


def test_the_next_report_clears_what_a_killed_one_left(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_write_figures", lambda *_: [])
    with monkeypatch.context() as killed:
        killed.setattr(shutil, "rmtree", lambda *_, **__: None)
        killed.setattr(report, "_publish", lambda *_: None)
        write_report(SMALL, tmp_path)
    assert visible(tmp_path)
    write_report(SMALL, tmp_path)
    assert visible(tmp_path) == {"report.html", "final.csv", "final.tex"}


def test_differences_are_paired_and_divergence_is_counted():
    final, differences = report_tables(
        combine([({"n": 1}, make(VALUES)), ({"n": 2}, SMALL)])
    ).values()
    assert final["n"].tolist() == [1, 1, 1, 2]
    expected = mean_interval(VALUES[NAMES[0]][:, -1])
    assert final.loc[0, ["mean", "low", "high"]].tolist() == pytest.approx(expected)
    expected = fit_slope(STEPS, VALUES[NAMES[0]], start=100)
    assert final.loc[0, ["slope", "slope_low", "slope_high"]].tolist() == pytest.approx(expected)
    assert final.loc[2, ["diverged", "mean"]].tolist() == [1, np.inf]
    assert final.loc[2, ["low", "high", "slope"]].isna().all()
    # The seeds vary, but the second learner is worse by exactly 1 under each.
    assert differences.loc[0, "difference"] == pytest.approx(-1)
    assert differences.loc[0, ["low", "high"]].isna().all()
    assert differences["diverged"].tolist() == [0, 1, 1]
    assert differences.loc[1, "difference"] == -np.inf


def test_latex_keeps_names_as_text():
    final = report_tables(make(dict.fromkeys([*NAMES, "[1]%#~", "*a--b|"], power_law(-2))))["final"]
    rows = [line.split(" & ") for line in latex_table(final).splitlines()[5:-2]]
    assert [row[0] for row in rows] == [
        r"\ensuremath{<}script\ensuremath{>}\&",
        r"=a\_b",
        r"\${\textbackslash}bad\$",
        r"{[}1]\%\#{\textasciitilde}",
        r"{*}a-{}-b{\textbar}",
    ]
    mantissa, exponent = re.fullmatch(r"\$(.*)\\times10\^\{(.*)\}\$", rows[0][5]).groups()
    assert float(f"{mantissa}e{exponent}") == pytest.approx(final.loc[0, "mean"], rel=5e-3)
    assert r"\begin{longtable}" in latex_table(pd.concat([final] * 11))


def test_latex_scores_have_learners_down_and_cells_across_with_the_best_in_bold():
    def cell(**ends):
        values = {name: np.full((1, len(STEPS)), end) for name, end in ends.items()}
        return make(values, scores={"b": "iterate_gap", "c": "primal_regret"})

    cells = [cell(a=1.0, b=1.0, c=9.0), cell(a=4.0, b=1.0), cell(a=np.inf), cell(b=1.0, a=3.0)]
    result = combine(({"n_": n}, each) for n, each in enumerate(cells))
    latex = latex_scores(report_tables(result)["final"], result.grid)
    rows = [line[:-3].split(" & ") for line in latex.splitlines() if "&" in line]
    bold = r"{{\boldmath ${}$}}".format
    assert rows[:2] == [["", r"\multicolumn{4}{c}{gap}"], [r"n\_", "0", "1", "2", "3"]]
    assert rows[3:] == [
        ["a", bold("1.00"), "$4.00$", r"$\infty$", bold("3.00")],
        ["b (gap of the iterate)", "$3.00$", bold("3.00"), "", bold("3.00")],
        ["c (primal regret)", bold("45.0"), "", "", ""],
    ]


def test_latex_scores_of_a_plain_result_have_the_interval_under_the_mean():
    latex = latex_scores(report_tables(make({"a": VALUES[NAMES[0]]}))["final"], [])
    assert "step & 10000" in latex
    numbers = [float(each) for each in re.findall(r"\$(.*?)\$", latex)]
    assert numbers == pytest.approx(mean_interval(VALUES[NAMES[0]][:, -1]), rel=5e-3)


def test_latex_compiles_with_greek_letters_and_symbols(tmp_path):
    names = [
        "γ = 0.8(1 − β), Λ",
        "½ × 1/√t²",
        "[αδεζηθκλμξπρστφχψωΓΔΘΣΩϵϕµℓ−·⋅±∞‖′∇∂≤≥≠≈∼∝∈∑→←⁰⁴⁻ⁿᵗ₀₁ₜ]",
        '*`|<é"',
    ]
    table = latex_table(pd.DataFrame({"learner": names}))
    assert r"\ensuremath{\gamma} = 0.8(1 \ensuremath{-} \ensuremath{\beta})" in table
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    result = combine(({"n": n}, make(VALUES)) for n in range(5))
    table += latex_scores(report_tables(result)["final"], result.grid)
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{preamble}\n{table}\\end{{document}}", encoding="utf-8")
    subprocess.run(["pdflatex", "-interaction=nonstopmode", "t.tex"], cwd=tmp_path, check=True)


def test_the_page_tells_how_the_scores_came_about(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_write_figures", lambda *_: [])
    early = make({"a": power_law(-1)})
    assert "last checkpoint" not in repr(early)
    early.settings["steps"] = 20_000
    result = combine([({"n": 1}, early)])
    tuned = {"learner": "a", "chosen": "rate=2", "seeds": [9], "scores": {"rate=1": 1, "rate=2": 0}}
    result.settings |= {
        "description": "<b>Why?",
        "failures": [{"labels": {"n": 2}, "learner": "b", "error": "KeyError: <i>"}],
        "tuning": [{"labels": {"n": 1}, "edges": ["rate"], "metric": "gap"} | tuned],
    }
    texts = {text.strip() for text in Page(write_report(result, tmp_path)).texts}
    assert {"<b>Why?", "KeyError: <i>", "rate=2", "made-up", "GaussianNoise(std=0.1)"} <= texts
    assert any("on the edge of their candidates" in text for text in texts)
    assert "step 10,000 of 20,000" in repr(result)
    assert repr(result).splitlines()[-1] in texts


def test_a_grid_over_steps_gives_final_scores_against_the_horizon():
    # Within a run the gap falls like 1/t, to a final value of T ** -rate.
    result = combine(
        ({"rate": rate, "steps": end}, make({"a": [[end * end**-rate, end**-rate]]}, steps=steps))
        for rate in (0.25, 0.5)
        for end in (1000, 10, 100)
        for steps in [np.array([1, end])]
    )
    _, stem, figure = next(report_figures(result))
    assert stem == "horizons"
    for ax, rate in zip(figure.axes, (0.25, 0.5), strict=True):
        expected = [[end, end**-rate] for end in (10, 100, 1000)]
        np.testing.assert_allclose(ax.lines[0].get_xydata(), expected)
        assert f"a: slope −{rate:.2f}" in [text.get_text() for text in ax.texts]
    assert report_tables(result)["horizons"]["slope"].tolist() == pytest.approx([-0.25, -0.5])


def test_characters_that_the_font_lacks_give_one_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "DPI", 40)
    with pytest.warns(UserWarning, match="font lacks '学习'") as caught:
        write_report(make({"学习": power_law(-1)}, metrics=["residual"]), tmp_path)
    assert sum(each.category is UserWarning for each in caught) == 1


def test_only_long_names_are_wrapped_in_latex():
    final = report_tables(make(dict.fromkeys(["OGDA", "long " * 7], power_law(-0.5))))["final"]
    latex = latex_scores(final, [])
    assert "\nOGDA &" in latex
    assert r"\parbox[b]{12em}{\raggedright long long" in latex

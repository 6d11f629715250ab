"""Everything that the manual and the docstrings show is run."""

import doctest
import importlib
import re
import shlex
import sys
from pathlib import Path

import pytest
from saddlegym.scenarios.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# A block may name the file that it stands for: ```toml title="sweep.toml"
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
EXAMPLES = [
    ".".join(["saddlegym", *path.relative_to(ROOT).with_suffix("").parts])
    for package in ("envs", "learners", "scenarios")
    for path in sorted((ROOT / package).rglob("*.py"))
    if ">>>" in path.read_text("utf-8")
]


def saddlegym(arguments, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["saddlegym", *arguments])
    try:
        return main()
    except SystemExit as stop:
        return stop.code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks_run(page, tmp_path, monkeypatch, capsys, quick_figures):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "__main__"}
    for index, (language, title, code) in enumerate(BLOCK.findall(page.read_text("utf-8"))):
        if title:
            Path(title).write_text(code, "utf-8")
        elif language == "python":
            script = Path(f"block_{index}.py").resolve()
            script.write_text(code, "utf-8")
            exec(compile(code, script, "exec"), namespace)
        elif language == "console":
            for line in re.findall(r"^(?:\$ )?saddlegym (.*)$", code, re.MULTILINE):
                command, _, target = line.partition(" > ")
                capsys.readouterr()
                assert not saddlegym(shlex.split(command, comments=True), monkeypatch), line
                if target:
                    Path(target.split()[0]).write_text(capsys.readouterr().out, "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)$", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


@pytest.mark.parametrize("name", EXAMPLES)
def test_docstring_examples_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(importlib.import_module(name))
    assert tried
    assert not failed

"""The reference has every public name and argument, in the words of the docstrings."""

import ast
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from saddlegym import envs, learners, scenarios
from saddlegym.scenarios import catalogue, results

ROOT = Path(__file__).parents[1]
update = SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "reference" / "update.py")))
PAGES = update.pages()
NAMES = [name for text in PAGES.values() for _, name, _ in update.ENTRY.findall(text)]


@pytest.mark.parametrize("page", PAGES)
def test_pages_are_current(page):
    assert PAGES[page] == update.updated(page, PAGES), "run python docs/reference/update.py"


def imported_by_the_manual():
    for path in ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.py"):
        lines = re.findall(
            r"^from saddlegym\S* import (?:\([^)]*\)|.*)", path.read_text("utf-8"), re.M
        )
        yield from (alias.name for line in lines for alias in ast.parse(line).body[0].names)


def test_every_public_name_has_one_entry():
    exported = [
        name for each in (envs, learners, scenarios, results, catalogue) for name in each.__all__
    ]
    assert not {*exported, *envs.NAMED_GAMES, *imported_by_the_manual()} - {*NAMES}
    assert len(NAMES) == len({name.lower() for name in NAMES})


def is_described(name):
    if (found := update.find(name)) is None:
        return "." not in name  # A constant's entry is written by hand, but never a method's.
    parts = update.sections(found)
    own = {each.name for each in update.parameters(found) or ()}
    arguments, attributes = (
        {each for names, _ in update.items(parts.get(title, "")) for each in names}
        for title in ("Args", "Attributes")
    )
    if arguments:
        return arguments == own
    # A method may describe its arguments in a sentence. A named tuple's are its attributes.
    return own <= ({*re.findall(r"\w+", parts[""])} if "." in name else attributes)


def test_docstrings_describe_the_arguments_that_there_are():
    assert [name for name in NAMES if not is_described(name)] == []

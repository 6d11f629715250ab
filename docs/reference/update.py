"""Fill in the reference pages from the docstrings: `python docs/reference/update.py`.

The pages are their own outline. Each `###` or `####` heading is a public name, and the text below
it is replaced by that name's signature and docstring. Everything else is written by hand and kept:
the headings, the introductions, the "Guide:" lines, and the entries of names with no docstring.
"""

import collections
import dataclasses
import functools
import inspect
import re
import textwrap
from pathlib import Path
from typing import Any

from saddlegym import envs, learners
from saddlegym.envs import arrays, kernels
from saddlegym.learners import compiled, schedules
from saddlegym.scenarios import catalogue, results, runner, sweeps

FOLDER = Path(__file__).parent
MODULES = envs, learners, runner, sweeps, results, catalogue, kernels, arrays, compiled, schedules
PUBLIC = collections.ChainMap(*map(vars, MODULES))
ENTRY = re.compile(r"^(####?) (\S+)\n(.*?)(?=^#|^Guide: |\Z)", re.MULTILINE | re.DOTALL)
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n", re.MULTILINE)


def pages() -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in sorted(FOLDER.glob("*.md"))}


def find(name: str) -> Any:
    """The object that a heading names, or `None` if it has no docstring to show."""
    if name in envs.NAMED_GAMES:
        return inspect.unwrap(envs.NAMED_GAMES[name])
    first, *rest = name.split(".")
    found = functools.reduce(getattr, rest, PUBLIC[first])
    documented = rest or inspect.isclass(found) or inspect.isfunction(found)
    return found if documented and found.__doc__ else None


def parameters(found: Any) -> list[inspect.Parameter] | None:
    """Its parameters without their types, or `None` if it is not something that users call."""
    if not callable(found) or dataclasses.is_dataclass(found):
        return None
    own = inspect.signature(found).parameters.values()
    return [each.replace(annotation=each.empty) for each in own if each.name != "self"]


def sections(found: Any) -> dict[str, str]:
    """The sections of its docstring by title. The opening text has the title ""."""
    parts = ["", *SECTION.split(inspect.cleandoc(found.__doc__))]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def items(section: str) -> list[tuple[list[str], str]]:
    """The names and the meaning in each "name, name: meaning" of a section."""
    lines = re.sub(r"\n +", " ", textwrap.dedent(section)).strip().splitlines()
    return [(names.split(", "), text) for names, text in (line.split(": ", 1) for line in lines)]


def signature(name: str, own: list[inspect.Parameter]) -> str:
    listed = str(inspect.Signature(own))[1:-1].replace("'", '"')
    if name in envs.NAMED_GAMES:
        return f'make_game("{name}"{listed and ", "}{listed})'
    return f"{name.rpartition('.')[2]}({listed})"


def markdown(name: str, found: Any, links: dict[str, str]) -> str:
    """An entry's text. `links` has the address of each name that the docstring may mention."""

    def prose(text: str, lead: str = "", indent: str = "") -> str:
        text = re.sub(r"`([^`]+)`|\*", lambda match: marked(match, links), text)
        text = re.sub(r"^## (.*)\n", r"**\1.** ", text)
        words = " ".join(f"{lead}{text}".split())
        # A line that began with one of these signs would start a list or a quotation.
        words = re.sub(r" ((?:[-+>#]|\d+[.)]) )", "\0\\1", words)
        options = {"break_long_words": False, "break_on_hyphens": False}
        return textwrap.fill(words, 100, subsequent_indent=indent, **options).replace("\0", " ")

    own, parts = parameters(found), sections(found)
    blocks = [] if own is None else [f"`{signature(name, own)}`"]
    for block in parts.pop("").strip().split("\n\n"):
        if block.startswith("    "):
            blocks.append(f"```text\n{textwrap.dedent(block)}\n```")
        elif block.startswith("- "):
            bullets = re.split(r"\n(?=- )", block)
            blocks.append("\n".join(prose(bullet, indent="  ") for bullet in bullets))
        else:
            blocks.append(prose(block))
    for title, section in parts.items():
        if title == "Returns":
            blocks.append(prose(section, "**Returns:** "))
        elif title != "Example":
            blocks.append(f"**{title.replace('Args', 'Arguments')}:**")
            lines = (
                prose(text, f"- `{'`, `'.join(names)}`: ", "  ") for names, text in items(section)
            )
            blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def marked(match: re.Match[str], links: dict[str, str]) -> str:
    """A public name as a link, other code as it is, and an asterisk escaped."""
    if match[1] in links:
        return f"[{match[0]}]({links[match[1]]})"
    return match[0] if match[1] else r"\*"


def updated(page: str, texts: dict[str, str]) -> str:
    """One of the pages, with its entries written anew."""
    links = {
        name: f"{'' if other == page else other}#{name.lower().replace('.', '')}"
        for other, text in texts.items()
        for _, name, _ in ENTRY.findall(text)
    }

    def entry(match: re.Match[str]) -> str:
        level, name, _ = match.groups()
        if (found := find(name)) is None:
            return match[0]
        others = {other: link for other, link in links.items() if other != name}
        return f"{level} {name}\n\n{markdown(name, found, others)}\n\n"

    return ENTRY.sub(entry, texts[page]).rstrip() + "\n"


if __name__ == "__main__":
    for page in (texts := pages()):
        (FOLDER / page).write_text(updated(page, texts), "utf-8")

"""`saddlegym list` and `saddlegym show`."""

import inspect
import io
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...envs import NAMED_GAMES
from ...learners.rl.algorithms import ALGORITHMS, description
from ..catalogue import entries
from ..sweeps.builder import Builder
from ..sweeps.file_games import DATA_GAMES
from ..sweeps.names import Builders, builders
from .settings import game_settings
from .subjects import Subject
from .terminal import say


def print_names() -> None:
    rl = {name: description(name) for name in ALGORITHMS}
    sections = {
        "Games (saddlegym run NAME)": _summaries(NAMED_GAMES),
        "Experiments (saddlegym run NAME)": {n: each.description for n, each in entries().items()},
        "Games on a data table (--game NAME)": _summaries(DATA_GAMES),
        "Learners (--learner NAME)": _summaries(_by_name("learner")) | rl,
        "Feedback (--feedback NAME)": _summaries(_by_name("feedback")),
    }
    width = max(len(name) for section in sections.values() for name in section)
    for number, (heading, section) in enumerate(sections.items()):
        if number:
            say("")
        say(heading)
        for name, summary in section.items():
            say(f"  {name:{width}}  {summary}")


def print_scenario(subject: Subject) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # TOML is UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    if entry := subject.entry:
        print(entry.file.read_text(encoding="utf-8"), end="")
        return
    settings = game_settings(subject.game, subject.build(Builder(Path())))
    if make := NAMED_GAMES.get(settings["game"].get("type")):
        defaults = {key: p.default for key, p in inspect.signature(make).parameters.items()}
        known = {
            key: value for key, value in defaults.items() if isinstance(value, int | float | str)
        }
        settings["game"] = {"type": subject.name} | known | settings["game"]
    print("# Any value can be a grid, as in steps = { grid = [1_000, 10_000] }.")
    for key, value in settings.items():
        print(f"{key} = {_toml(value)}")


def _by_name(kind: str) -> Builders:
    return {name: builders(kind)[name] for name in sorted(builders(kind), key=str.casefold)}


def _summaries(makers: Mapping[str, Callable[..., Any]]) -> dict[str, str]:
    """The first line of each one's docstring."""
    lines = {name: (inspect.getdoc(make) or "").partition("\n")[0] for name, make in makers.items()}
    return {name: line.rstrip(":,") for name, line in lines.items()}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(each)}' for key, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else f"{value:_}"

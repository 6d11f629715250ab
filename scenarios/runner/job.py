"""A checked call of `run` that is yet to be played, and the forms that its arguments take."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...envs import AGENTS, SaddleEnv
from ...envs.checks import count, fits_in_memory, flag, is_learner
from ...envs.episode import Episode
from ...envs.games.game import RandomStart
from ...envs.games.metrics import EXPLOITABILITIES
from ...envs.settings import label
from ...learners import Fixed
from .batch import Batch, Plan, split
from .own_metrics import call_metrics, chosen_metrics
from .running_metrics import game_scale

SEATS = "primal", "dual"


class Job(NamedTuple):
    """`source` and `asked` are the `env` and the `metrics` that `run` was given.

    With a game for each seed, `plans` has each seed's plan, and `plan` is the first of them.
    """

    plan: Plan
    pairs: dict[str, tuple[Any, Any]]
    seeds: Sequence[int]
    source: Any
    asked: Any
    plans: dict[int, Plan]

    @property
    def numbers(self) -> int:
        """Roughly the numbers that its result takes in memory."""
        size = sum(domain.n for domain in self.plan.env.unwrapped.game.domains)
        each = 4 * size + len(self.plan.checkpoints) * (30 + 2 * size * self.plan.keep_points)
        return len(self.pairs) * len(self.seeds) * each

    @property
    def columns(self) -> list[str]:
        """Those of its table: the plan's, and the regret per step that scores any pair."""
        seats = {_lone_learner(pair) for pair in self.pairs.values()} if self.plan.regret else ()
        return self.plan.columns + [f"{seat}_regret_per_step" for seat in SEATS if seat in seats]

    def score(self, name: str) -> str:
        """The column by which a pair is judged, or "" if none is fit to."""
        pair, columns = self.pairs[name], self.columns
        averages = any(getattr(each, "averages", False) for each in pair)
        prefix = "iterate_" if averages or self.samples_actions(name) else ""
        if seat := _lone_learner(pair):  # The gap would count its opponent's faults against it.
            preferred = [f"{seat}_regret_per_step", f"{prefix}{seat}_improvement"]
        else:
            preferred = [prefix + metric for metric in self.plan.metrics]
        return next((column for column in preferred if column in columns), "")

    def samples_actions(self, name: str) -> bool:
        """Whether a pair's point played is only a draw. Under bandit feedback it never is."""
        samples = any(getattr(each, "samples_actions", False) for each in self.pairs[name])
        return samples and not self.plan.env.unwrapped.feedback.bandit

    def plan_for(self, seed: int) -> Plan:
        return self.plans.get(seed, self.plan)

    def tasks(self) -> list[tuple[Plan, Batch]]:
        shares = [(plan, [seed]) for seed, plan in self.plans.items()] or [(self.plan, self.seeds)]
        return [
            (plan, batch)
            for name, pair in self.pairs.items()
            for plan, seeds in shares
            for batch in split(plan.env, name, pair, seeds)
        ]


def prepare(
    env: Any,
    learners: Any,
    seeds: int | Iterable[int],
    checkpoints: int | Iterable[int],
    keep_points: bool,
    regret: bool | None,
    metrics: Any = None,
) -> Job:
    """Check the arguments of `run`, and have each learner check its seat."""
    keep_points = flag("keep_points", keep_points)
    regret = None if regret is None else flag("regret", regret)
    pairs, seeds = named_pairs(learners), seed_list(seeds)
    metrics = list(metrics) if isinstance(metrics, Iterator) else metrics
    by_seed = callable(env) and not hasattr(env, "unwrapped")
    core = _core(first := env(seeds[0]) if by_seed else env)
    steps = checkpoint_steps(checkpoints, core.max_cycles)

    def plan(own: Any) -> Plan:
        measured = _measures_regret(_core(own), regret, pairs.values())
        return Plan(own, steps, measured, keep_points, *chosen_metrics(own.unwrapped, metrics))

    job = Job(plan(first), pairs, seeds, env, metrics, {})
    what = f"a result with {len(seeds):,} seeds and {len(steps):,} checkpoints"
    games = by_seed * len(seeds) * 2 * core.game.work  # Each keeps a second copy for its products.
    fits_in_memory(what, job.numbers + games)
    for seed in seeds if by_seed else seeds[:1]:
        if by_seed:
            job.plans[seed] = plan(env(seed)) if job.plans else job.plan
            _check_poolable(job, seed)
        _check_seats(job, seed)
    for each in job.plans.values() or [job.plan]:
        _warm_up(each)
    return job


def warn_if_solved(job: Job) -> None:
    """From a solution, the learner that moves least wins, so a comparison shows nothing."""
    core = job.plan.env.unwrapped
    game, rivals = core.game, [pair for pair in job.pairs.values() if not _lone_learner(pair)]
    if len(rivals) < 2 or isinstance(game.start, RandomStart):
        return
    if game.residual(*game.start) <= 1e-12 * game.lipschitz * game_scale(game, core.feedback):
        warnings.warn(
            f"the start already solves {game.name}, so the learners have nothing to learn. "
            'To compare them, give the game another start, such as start="random"',
            stacklevel=3,
        )


def _core(env: Any) -> SaddleEnv:
    if not isinstance(core := getattr(env, "unwrapped", None), SaddleEnv):
        raise TypeError(
            "env must be a SaddleEnv, a parallel wrapper of one, or a function from a seed to "
            f"either; got {type(env)}"
        )
    if advice := getattr(env, "instead_of_run", None):
        raise TypeError(advice)
    return core


def _check_poolable(job: Job, seed: int) -> None:
    def facts(plan: Plan) -> dict[str, Any]:
        core = plan.env.unwrapped
        return {
            "size": tuple(domain.n for domain in core.game.domains),
            "max_cycles": core.max_cycles,
            "kind of feedback": type(core.feedback).__name__,
            "columns": plan.columns,
            "kind of gap": "restricted" if plan.restricted else "unrestricted",
        }

    first, own = facts(job.plan), facts(job.plans[seed])
    for key in (key for key in first if first[key] != own[key]):
        raise ValueError(
            f"the environments of one run must agree in their {key}, but seed {job.seeds[0]} "
            f"has {first[key]} and seed {seed} has {own[key]}"
        )


def _check_seats(job: Job, seed: int) -> None:
    core = job.plan_for(seed).env.unwrapped
    episode = Episode(core.game, core.feedback, [seed], core.max_cycles)
    briefings = [episode.briefing(agent, batched=False) for agent in AGENTS]
    for pair in job.pairs.values():
        for learner, briefing in zip(pair, briefings, strict=True):
            briefing.admit(learner)
            if hasattr(learner, "check"):
                learner.check(briefing)


def _warm_up(plan: Plan) -> None:
    """Solve once, before threads or workers need the solution, and try each function."""
    game = plan.env.unwrapped.game
    if plan.restricted:
        _ = game.gap_region
    if {*plan.metrics} & {*EXPLOITABILITIES, "solution_distance"}:
        game.solve()
    with np.errstate(all="ignore"):
        call_metrics(plan.functions, *np.atleast_2d(*game.start))


def _lone_learner(pair: Sequence[Any]) -> str:
    """The seat that faces an opponent that does not learn, or ""."""
    primal, dual = (getattr(each, "learns", True) for each in pair)
    return "" if primal == dual else "primal" if primal else "dual"


def _measures_regret(env: SaddleEnv, asked: bool | None, pairs: Iterable[Sequence[Any]]) -> bool:
    if asked and not env.game.has_regret:
        raise ValueError(f"{env.game.name} cannot supply regret")
    if asked is None:
        asked = "gap" in env.metrics and env.feedback.needs_oracle
    is_a_score = bool(env.metrics) and any(map(_lone_learner, pairs))
    return env.game.has_regret and bool(asked or is_a_score)


def named_pairs(learners: Any) -> dict[str, tuple[Any, Any]]:
    if isinstance(learners, list):
        raise TypeError(
            "learners is a list, which is ambiguous: give a dict of names and learners to compare "
            "them, or a tuple (primal, dual) to play one against the other"
        )
    if not isinstance(learners, Mapping):
        pair = _pair(learners)
        return {" vs ".join(dict.fromkeys(map(label, pair))): pair}
    if not learners:
        raise ValueError("learners is empty")
    for name in learners:
        if not isinstance(name, str):
            raise TypeError(f"a learner's name must be a string, got {name!r}")
    return {name: _pair(entry) for name, entry in learners.items()}


def _pair(entry: Any) -> tuple[Any, Any]:
    pair = tuple(map(_as_learner, entry)) if isinstance(entry, tuple | list) else (entry, entry)
    if len(pair) != 2:
        raise ValueError(f"a pair is (primal, dual), got {len(pair)} learners")
    for learner in pair:
        if isinstance(learner, type):
            raise TypeError(f"a learner must be an instance: write {learner.__name__}()")
        if not is_learner(learner):
            raise TypeError(f"a learner needs the methods reset, act and observe, got {learner!r}")
    return pair[0], pair[1]


def _as_learner(seat: Any) -> Any:
    """A vector stands for an opponent that always plays it."""
    return Fixed(seat) if isinstance(seat, list | tuple) or hasattr(seat, "__array__") else seat


def seed_list(seeds: int | Iterable[int]) -> Sequence[int]:
    if not isinstance(seeds, Iterable) or isinstance(seeds, str):
        return range(count("seeds", seeds))
    listed = [count("a seed", seed, least=0) for seed in seeds]
    if not listed or len(set(listed)) < len(listed) or max(listed) >= 2**63:
        raise ValueError(f"seeds must be one or more different integers below 2**63, got {listed}")
    return listed


def checkpoint_steps(checkpoints: int | Iterable[int], horizon: int) -> list[int]:
    if not isinstance(checkpoints, Iterable) or isinstance(checkpoints, str):
        return _log_spaced(min(count("checkpoints", checkpoints), horizon), horizon)
    steps = sorted({count("a checkpoint", step) for step in checkpoints})
    if not steps or steps[-1] > horizon:
        raise ValueError(f"checkpoints must be steps from 1 to max_cycles = {horizon}, got {steps}")
    return steps


def _log_spaced(number: int, horizon: int) -> list[int]:
    """Exactly that many steps. The first few are consecutive, where rounding would merge them."""
    steps = np.geomspace(horizon, 1, number)[::-1].round().astype(int)
    return np.maximum(steps, np.arange(1, number + 1)).tolist()

"""`TrailingAnchor()` against rivals tuned on each game, sampled CFR, and "auto" PS-OGDA.

    python benchmarks/contest.py [held-out] [fitted] [poker] [long] [families]

A score is the mean gap of the played point over the second half of a run.
"""

import functools
import itertools
import math
import sys
from statistics import geometric_mean

import numpy as np
from saddlegym.envs import (
    Ball,
    Bounds,
    Exact,
    GaussianNoise,
    MatrixGame,
    Minibatch,
    MultiplicativeNoise,
    QuadraticGame,
    SaddleEnv,
    SampledActions,
    StudentTNoise,
    make_game,
)
from saddlegym.learners import APGA, CFR, GABP, PSOGDA, RAIN, Halpern, Power, TrailingAnchor
from saddlegym.scenarios import run
from timing import heading, row

RIVALS = "GABP", "APGA", "PS-OGDA", "Halpern", "RAIN"

# Gaps below this are rounding error, or the tolerance of a certified best response.
SOLVED = 1e-9


def uniform(seed: int, rows: int, columns: int) -> MatrixGame:
    payoff = np.random.default_rng(seed).uniform(-1, 1, (rows, columns))
    return MatrixGame(payoff, name=f"U({seed}, {rows}, {columns})")


def uneven_blotto(ours: int, theirs: int) -> MatrixGame:
    """Three fields, each worth 1 to whoever has more soldiers on it."""
    x, y = (
        np.array([plan for plan in itertools.product(range(n + 1), repeat=3) if sum(plan) == n])
        for n in (ours, theirs)
    )
    return MatrixGame(np.sign(x[:, None] - y).sum(axis=2), name=f"Blotto, {ours} against {theirs}")


def badly_scaled(seed: int, n: int, least: float) -> MatrixGame:
    """Normal payoffs, with rows and columns scaled by factors from 1 down to `least`."""
    scales = np.geomspace(1, least, n)
    payoff = np.random.default_rng(seed).normal(size=(n, n)) * np.outer(scales, scales)
    return MatrixGame(payoff, name=f"scaled({seed}, {n}, {least})")


def bilinear(name: str, domain: object, A: np.ndarray, b: np.ndarray, c: np.ndarray) -> object:
    return QuadraticGame(A, b=b, c=c, x_domain=domain, y_domain=domain, name=name)


def cube(n: int) -> Bounds:
    return Bounds([-1] * n, [1] * n)


def normal(seed: int, n: int, boxes: bool = False) -> QuadraticGame:
    """A bilinear game with normal coefficients, on balls of radius 3 or on [−1, 1]ⁿ."""
    random = np.random.default_rng(seed)
    A, (b, c) = random.normal(size=(n, n)), random.normal(size=(2, n))
    name, domain = ("boxes", cube(n)) if boxes else ("balls", Ball(n, 3))
    return bilinear(f"{name}({seed}, {n})", domain, A, b, c)


def planted(name: str, seed: int, values: np.ndarray, boxes: bool) -> QuadraticGame:
    """A bilinear game with these singular values, solved inside unit balls or [−1, 1]ⁿ."""
    random, n = np.random.default_rng(seed), len(values)
    U, V = np.linalg.qr(random.normal(size=(2, n, n)))[0]
    A = U * values @ V.T
    x, y = (point / np.linalg.norm(point) / 2 for point in random.normal(size=(2, n)))
    name = f"{name}({seed}, {n}, {values[-1]:g}){' on boxes' * boxes}"
    return bilinear(name, cube(n) if boxes else Ball(n, 1), A, -A @ y, A.T @ x)


def weak(seed: int, n: int, least: float, boxes: bool = False) -> QuadraticGame:
    """The singular values are 1, but for the `least`."""
    return planted("weak", seed, np.append(np.ones(n - 1), least), boxes)


def graded(seed: int, n: int, least: float, boxes: bool = False) -> QuadraticGame:
    """The singular values fall geometrically from 1 to the `least`."""
    return planted("graded", seed, np.geomspace(1, least, n), boxes)


# Each case is a game, its feedback and the steps. These played no part in choosing the rule or its
# constants. Six are on simplices, three on balls, three on boxes, and six are ill-conditioned.
HELD_OUT = [
    (uniform(301, 6, 6), GaussianNoise(0.1), 100_000),
    (uniform(302, 15, 15), GaussianNoise(0.03), 100_000),
    (uniform(303, 30, 40), GaussianNoise(0.1), 30_000),
    (uniform(304, 8, 12), GaussianNoise(1), 30_000),
    (uniform(305, 10, 10), SampledActions(), 30_000),
    (uniform(306, 12, 9), MultiplicativeNoise(0.5), 30_000),
    (normal(311, 4), GaussianNoise(0.1), 100_000),
    (normal(312, 10), GaussianNoise(0.3), 50_000),
    (graded(313, 6, 0.3), GaussianNoise(0.1), 50_000),
    (normal(321, 5, boxes=True), GaussianNoise(0.1), 100_000),
    (normal(322, 12, boxes=True), GaussianNoise(0.3), 50_000),
    (graded(323, 4, 0.3, boxes=True), StudentTNoise(0.1, df=3), 30_000),
    (weak(331, 4, 0.02), GaussianNoise(0.01), 100_000),
    (weak(332, 8, 0.05), GaussianNoise(0.03), 100_000),
    (weak(333, 6, 0.02, boxes=True), GaussianNoise(0.01), 50_000),
    (graded(334, 6, 0.01), GaussianNoise(0.01), 100_000),
    (graded(335, 12, 0.03, boxes=True), GaussianNoise(0.03), 50_000),
    (badly_scaled(336, 8, 0.1), GaussianNoise(0.01), 50_000),
]
# Most of these were among the games on which the constants were chosen, in shorter runs.
_LARGE = 1000 * np.random.default_rng(200).normal(size=(6, 9)) + 500
_DIAGONAL = np.diag(np.random.default_rng(1).uniform(1, 2, 30))
FITTED = [
    (make_game("biased-rps"), GaussianNoise(0.1), 100_000),
    (uniform(0, 10, 10), GaussianNoise(0.1), 100_000),
    (uniform(0, 50, 50), GaussianNoise(0.1), 100_000),
    (uniform(0, 20, 40), GaussianNoise(1), 100_000),
    (uniform(1, 10, 10), GaussianNoise(0.01), 100_000),
    (make_game("matching-pennies"), GaussianNoise(0.5), 100_000),
    (uniform(201, 4, 4), GaussianNoise(0.001), 30_000),
    (MatrixGame(_LARGE, name="6×9 normal, × 1000 + 500"), GaussianNoise(100), 50_000),
    (uniform(202, 12, 12), SampledActions(), 30_000),
    (uniform(203, 15, 8), MultiplicativeNoise(0.5), 30_000),
    (uniform(104, 25, 25), StudentTNoise(0.03, df=3), 10_000),
    (make_game("blotto"), GaussianNoise(0.2), 30_000),
    (normal(204, 6), GaussianNoise(0.3), 30_000),
    (uniform(105, 100, 150), GaussianNoise(0.05), 10_000),
    (weak(0, 4, 0.02), GaussianNoise(0.01), 100_000),
    (weak(1, 6, 0.02), GaussianNoise(0.1), 100_000),
    (normal(100, 8), GaussianNoise(1), 50_000),
    (uneven_blotto(6, 5), GaussianNoise(0.1), 100_000),
    (MatrixGame(_DIAGONAL, name="30×30 diagonal"), GaussianNoise(0.1), 30_000),
    (uniform(13, 12, 12), GaussianNoise(1), 10_000),
]


def score(
    env: SaddleEnv, learner: object, seeds: int | range = 32, samples: int = 98, metric: str = "gap"
) -> float:
    """The score from evenly spaced steps. The default spacing does not divide a reset period."""
    steps = np.linspace(env.max_cycles // 2 + 1, env.max_cycles, samples).round().astype(int)
    result = run(env, learner, seeds=seeds, checkpoints=steps, regret=False, progress=False)
    return result.table[metric].fillna(math.inf).mean()


def environment(game: object, feedback: object, steps: int) -> SaddleEnv:
    return SaddleEnv(game, feedback, max_cycles=steps, metrics=["gap"])


def rain(env: SaddleEnv, speed: float, pull: float, span: float, opening: float) -> RAIN:
    """RAIN with steps that shrink as its pull grows, like its default ones."""
    env.reset(seed=0)
    briefing, iterations = env.briefing("primal_0"), env.max_cycles / 2
    lipschitz, growth = briefing.lipschitz, 12 / (span * iterations)
    first = 32 * pull * lipschitz * (briefing.relative_noise / iterations**0.5 + 1 / iterations)

    def step_size(t: int) -> float:
        return 1 / (2 * lipschitz / opening + first * (1 + growth) ** t / (16 * speed * growth))

    return RAIN(step_size, perturbation=first, growth=growth)


def rival(name: str, env: SaddleEnv, knobs: tuple[float, ...]) -> object:
    """A rival whose settings are 2**knobs times a reasonable guess."""
    if name == "RAIN":
        return rain(env, *np.exp2(knobs).tolist())
    lipschitz, steps = env.game.lipschitz, env.max_cycles
    speed, pull, span = np.exp2(knobs)
    eta, tau = 50 * speed / (lipschitz * steps), lipschitz * pull / 4
    if name == "PS-OGDA":
        offset = steps * span / 100
        step_size, perturbation = eta * steps**0.6, tau / 8 * steps**0.2
        return PSOGDA(
            step_size=Power(step_size, -0.6, offset), perturbation=Power(perturbation, -0.2, offset)
        )
    if name == "Halpern":
        offset = max(2, 2 * pull)  # The method allows no less.
        return Halpern(Power(eta * steps**0.75, -0.75, 64 * span), offset=offset)
    method = {"APGA": APGA, "GABP": GABP}[name]
    return method(eta, perturbation=tau, period=max(1, round(span / (eta * tau))))


def tune(name: str, env: SaddleEnv) -> tuple[float, ...]:
    """A rival's best knobs, by pattern search on seeds that are not scored.

    The knobs have no bounds. The search ends at a local optimum, where no move gains 2%.
    """
    # A large game's score varies less from seed to seed, and costs more.
    size = sum(domain.n for domain in env.game.domains)
    seeds = range(100, 100 + np.clip(128 // size, 2, 16))

    @functools.cache
    def trial(knobs: tuple[float, ...]) -> float:
        return score(env, rival(name, env, knobs), seeds, samples=24)

    # The last move follows a valley: the perturbation trades against RAIN's growth, and against
    # the others' step size.
    axes = np.eye(4 if name == "RAIN" else 3)
    moves = np.array([*axes, axes[1] + axes[2] if name == "RAIN" else axes[0] - axes[1]])
    best = (0.0,) * len(axes)
    for stride in 2, 1, 0.5:
        before = None
        while best != before:
            before = best
            for move in (*moves, *-moves):
                while trial(near := tuple(best + stride * move)) < 0.98 * trial(best):
                    best = near
    return best


def contest(cases: list[tuple]) -> None:
    """The scores, and those of RAIN and of the best rival divided by ours."""
    heading("game", "feedback", "steps", *RIVALS, "TrailingAnchor", "RAIN ÷ ours", "best ÷ ours")
    ratios = []
    for env in itertools.starmap(environment, cases):
        theirs = [score(env, rival(name, env, tune(name, env))) for name in RIVALS]
        ours = score(env, TrailingAnchor())
        ratios.append((theirs[-1] / ours, min(theirs) / ours))
        cells = *(f"{gap:.3g}" for gap in (*theirs, ours)), *(f"{r:.2f}" for r in ratios[-1])
        row([env.game.name, env.feedback, f"{env.max_cycles:,}", *cells])
    print_means(ratios)


def poker() -> None:
    """Our played gap beside that of sampled CFR's average, with and without taking turns."""
    heading("game", "CFR in turns", "CFR at once", "TrailingAnchor", "ratio", "ratio")
    games = (
        (make_game("kuhn"), 64),
        (make_game("goofspiel", cards=4), 32),
        (make_game("liars-dice", sides=4), 8),
        (make_game("leduc"), 8),
    )
    ratios = []
    for game, seeds in games:
        env = environment(game, SampledActions(), 30_000)
        rivals = CFR("vanilla"), CFR("vanilla", alternating=False)
        theirs = [score(env, each, seeds, metric="iterate_gap") for each in rivals]
        ours = score(env, TrailingAnchor(), seeds)
        ratios.append([gap / ours for gap in theirs])
        row([game.name, *(f"{g:.3g}" for g in (*theirs, ours)), *(f"{r:.2f}" for r in ratios[-1])])
    print_means(ratios)


def print_means(ratios: list) -> None:
    print("\ngeometric means:", *(f"{geometric_mean(r):.2f}" for r in zip(*ratios, strict=True)))


def long() -> None:
    horizons = 10**5, 10**6, 10**7
    heading("game", "noise", *(f"{steps:,} steps" for steps in horizons))
    for game, noise, _ in FITTED[:5]:
        envs = (environment(game, noise, steps) for steps in horizons)
        row([game.name, noise, *(f"{score(env, TrailingAnchor(), seeds=2):.3g}" for env in envs)])


def families() -> None:
    """The score of "auto" PS-OGDA divided by ours."""

    def ratio(game: object, feedback: object, steps: int, seeds: int) -> str:
        env = environment(game, feedback, steps)
        theirs, ours = (score(env, each, seeds, 12) for each in (PSOGDA(), TrailingAnchor()))
        if ours < SOLVED:
            return "both solve it" if theirs < SOLVED else "only ours solves it"
        return f"{float(f'{theirs / ours:.2g}'):,.10g}"

    noises = GaussianNoise(0.01), GaussianNoise(1), MultiplicativeNoise(1)
    heading("game", "Exact(), 1,000 steps", *noises, "Minibatch(8)")
    regressions = "huber", "cvar", "chi-square", "worst-group", "worst-group-logistic"
    others = "biased-rps", "random-matrix", "shifted-bilinear", "quadratic"
    for name in (*others, "linear-program", "quadratic-program", "ouyang-xu", *regressions):
        game = make_game(name)
        noisy = [ratio(game, noise, 30_000, 8) for noise in noises]
        sampled = ratio(game, Minibatch(8), 30_000, 8) if name in regressions else ""
        row([name, ratio(game, Exact(), 1000, 1), *noisy, sampled])


if __name__ == "__main__":
    cases = {"held-out": HELD_OUT, "fitted": FITTED}
    tables = {name: functools.partial(contest, each) for name, each in cases.items()}
    tables |= {"poker": poker, "long": long, "families": families}
    for table in sys.argv[1:] or tables:
        tables[table]()

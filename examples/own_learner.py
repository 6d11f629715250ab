"""Write a learner in NumPy, compile it with `@jit`, and compare it with a built-in one."""

from saddlegym.envs import Briefing, make_env
from saddlegym.envs.arrays import Array
from saddlegym.learners import PSOGDA, Learner, jit
from saddlegym.scenarios import run


@jit
class AnchoredDescent(Learner):
    """Projected gradient descent with a fading pull toward the start."""

    def __init__(self, pull: float = 1.0) -> None:
        self.pull = pull

    def reset(self, briefing: Briefing) -> None:
        self.briefing, self.strategy, self.steps = briefing, briefing.start, 0

    def observe(self, gradient: Array, reward: float) -> None:
        self.steps += 1
        briefing, t = self.briefing, self.steps + 10
        pull = self.pull * t**-0.25 * (self.strategy - briefing.start)
        step = t**-0.6 * (gradient / briefing.lipschitz + pull)
        self.strategy = briefing.domain.project(self.strategy - step)


env = make_env("biased-rps", max_cycles=2000)
result = run(env, {"mine": AnchoredDescent(pull=0.5), "PS-OGDA": PSOGDA()}, seeds=64)
print(result)

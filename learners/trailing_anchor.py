"""TrailingAnchor: optimistic steps, damped by anchors that follow the point played."""

import math

import numpy as np

from ..envs.arrays import Array
from ..envs.briefing import Briefing
from .jit import jit
from .learner import Learner

# Added to each divisor, so that 0/0 is 0 while nothing has moved.
TINY = 1e-200


@jit
class TrailingAnchor(Learner):
    """A learner with nothing to tune: one step for each iteration, on any domain.

    Three anchors aⱼ trail the point u at three speeds. Their pull damps its rotation, and leaves no
    bias because they come to rest where u does. The gain G rises while the mean residual m stands
    out from the noise. Four vectors v track the principal directions in which u drifts. The game
    couples those weakly, so each gets a longer step of its own. In n dimensions, from
    z = u = aⱼ = the start, t = 20, and everything else 0:

        play u, get g;   r = g/L + 0.4·(z − u);   w = 2r − the last r
        m ← m + 0.7·(r − m)/t;   N ← N + 1.6·(‖r‖²/√n − N)/t;   s = t·‖m‖²/N
        G = min(1 + 0.75·s, t/(15κ));   z ← z − 3G·w/t;   ℓ = a₁ − a₀
        for each v, with v̂ = v/‖v‖:
            v ← v + 1.6·(⟨ℓ, v̂⟩·ℓ − v)/t;   ℓ ← ℓ − ⟨ℓ, v̂⟩·v̂
            z ← z − min(0.6·G^¾·(t·‖v‖/N)^0.55/t, 1/κ)·⟨w, v̂⟩·v̂
        dⱼ = ρⱼ·(u − aⱼ)/t;   aⱼ ← aⱼ + dⱼ,   for ρ = (1, 3, 8·G^⅓)
        z ← z − 2·d₀ − d₁ − 0.75·d₂;   u = Π(z);   t ← t + 1/√(1 + s/4)

    Only g's part along the domain is used, and a v that is still negligible takes ℓ's direction. A
    game's own curvature μ does the anchors' work, and divides their pull on z by 1 + 4πμ/L. With
    exact feedback it plays as `OGDA` with η = 0.4/L. The rule is empirical: no theorem is claimed.

    Example:
        >>> TrailingAnchor()
        TrailingAnchor()
    """

    def reset(self, briefing: Briefing) -> None:
        self.domain, self.exact = briefing.domain, briefing.exact
        self.lipschitz, self.kappa = briefing.lipschitz, briefing.kappa
        self.pull = 1 / (1 + 4 * math.pi * briefing.curvature / briefing.lipschitz)
        self.strategy = self.point = self.z = briefing.start
        self.anchors = [briefing.start.copy() for _ in range(3)]
        self.drifts = [np.zeros_like(briefing.start) for _ in range(4)]
        self.mean, self.last = np.zeros_like(briefing.start), np.zeros_like(briefing.start)
        self.t, self.noise, self.stride = 20.0, 0.0, 0.0

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        if self.exact:
            step = 0.4 / self.lipschitz * gradient
            self.strategy = self.domain.project(self.strategy - self.stride * step)
            self.point = self.domain.project(self.strategy - step)
            self.stride = 1.0  # The first gradient only explores.
        else:
            self.z = self.z - self.move(self.domain.tangent(gradient) / self.lipschitz)
            self.strategy = self.point = self.domain.project(self.z)

    def move(self, g: Array) -> Array:
        """Update the averages and the anchors, and return the step of z."""
        u, t = self.point, self.t
        # z − u cancels the part of g that only presses on the boundary, so r vanishes at a solution
        # and nowhere else. Steps that differ by direction therefore leave the solution where it is.
        r = g + 0.4 * (self.z - u)
        ahead, self.last = 2 * r - self.last, r
        self.mean = self.mean + 0.7 / t * (r - self.mean)
        self.noise += 1.6 / t * (r @ r / math.sqrt(u.size) - self.noise)
        precision = t / (self.noise + TINY)
        signal = precision * (self.mean @ self.mean)
        gain = min(1 + 0.75 * signal, t / (15 * self.kappa))
        # While there is a signal to follow, a slow clock keeps the steps long and the memory short.
        self.t += 1 / math.sqrt(1 + signal / 4)

        move = 3 * gain / t * ahead
        lag = self.anchors[1] - self.anchors[0]
        for j, v in enumerate(self.drifts):
            v = self.drifts[j] = v + 1.6 / t * (_component(lag, v) * lag - v)
            squared = v @ v + TINY
            lag = lag - (lag @ v) / squared * v
            step = 0.6 / t * gain**0.75 * (precision * math.sqrt(squared)) ** 0.55
            move = move + min(step, 1 / self.kappa) * (ahead @ v) / squared * v

        speeds = 1, 3, 8 * gain ** (1 / 3)
        d = [speed / t * (u - a) for speed, a in zip(speeds, self.anchors, strict=True)]
        self.anchors = [a + step for a, step in zip(self.anchors, d, strict=True)]
        return move + self.pull * (2 * d[0] + d[1] + 0.75 * d[2])


def _component(lag: Array, v: Array) -> float:
    """The lag's length along v, or all of it if v is so short that rounding set its direction."""
    squared = float(lag @ lag)
    least = 1e-15 * squared
    return float(lag @ v + least * math.sqrt(squared)) / (math.sqrt(v @ v) + least + TINY)

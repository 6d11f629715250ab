"""Use a PyTorch optimiser as a learner, in a game whose gradients come from autodiff."""

from collections.abc import Callable

import numpy as np
import torch
from saddlegym.envs import Bounds, Briefing, CustomGame, GaussianNoise, SaddleEnv
from saddlegym.learners import PSOGDA, Learner
from saddlegym.scenarios import run


def objective(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return torch.cosh(x - 0.5).sum() + x @ y - y @ y / 2


def derivative(seat: int) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    def gradient(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        points = [torch.tensor(point, requires_grad=True) for point in (x, y)]
        return torch.autograd.grad(objective(*points), points[seat])[0].numpy()

    return gradient


class TorchOptimizer(Learner):
    """Any class of `torch.optim`, with a projection after each step."""

    def __init__(self, optimizer: type = torch.optim.Adam, lr: float = 0.01) -> None:
        self.optimizer, self.lr = optimizer, lr

    def reset(self, briefing: Briefing) -> None:
        self._domain, self._point = briefing.domain, torch.tensor(briefing.start)
        self._optimizer = self.optimizer([self._point], lr=self.lr)

    def act(self) -> np.ndarray:
        return self._point.numpy().copy()

    def observe(self, gradient: np.ndarray, reward: float) -> None:
        self._point.grad = torch.tensor(gradient)  # Of its own loss, so both seats minimise.
        self._optimizer.step()
        self._point.copy_(torch.tensor(self._domain.project(self._point.numpy())))


box = Bounds([-1, -1], [1, 1])
game = CustomGame(dF_dx=derivative(0), dF_dy=derivative(1), x_domain=box, y_domain=box)
env = SaddleEnv(game, GaussianNoise(0.1), max_cycles=300)
result = run(env, {"Adam": TorchOptimizer(), "PS-OGDA": PSOGDA()}, seeds=2)
print(result)

"""A physics-informed network solves -Δu = 2π² sin(πx) sin(πy) on the unit square, zero at its edge.

    python pinn_poisson.py [RANKS]

Each rank has a share of the collocation points. All get the same bits of the loss and its gradient,
so every rank's L-BFGS takes the same branches in its line search, and no weights are exchanged.
"""

import math
import sys

import torch
from torch import nn

import lockstep

POINTS = 512


def exact(points: torch.Tensor) -> torch.Tensor:
    return torch.sin(math.pi * points).prod(1)


def solution(net: nn.Module, points: torch.Tensor) -> torch.Tensor:
    """The factor in front meets the boundary condition, whatever the network says."""
    values: torch.Tensor = (4 * points * (1 - points)).prod(1) * net(2 * points - 1).squeeze(1)
    return values


def residual(net: nn.Module, points: torch.Tensor) -> torch.Tensor:
    def derivative(values: torch.Tensor) -> torch.Tensor:
        return torch.autograd.grad(values.sum(), points, create_graph=True)[0]

    slope = derivative(solution(net, points))
    laplacian = derivative(slope[:, 0])[:, 0] + derivative(slope[:, 1])[:, 1]
    return laplacian + 2 * math.pi**2 * exact(points)


def solve(group: lockstep.ProcessGroup) -> float:
    """Returns the largest error against the analytic solution, whose peak is 1."""
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    net = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 1))
    points = torch.rand(POINTS, 2)[group.rank :: group.size].requires_grad_()
    optimiser = torch.optim.LBFGS(net.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> float:
        optimiser.zero_grad()
        own = residual(net, points).square().sum() / POINTS
        own.backward(inputs=list(net.parameters()))
        for weights in net.parameters():
            group.all_reduce(weights.grad)
        return group.all_reduce(float(own.detach()))

    optimiser.step(loss)
    grid = torch.cartesian_prod(*[torch.linspace(0, 1, 51)] * 2)
    return float((solution(net, grid).detach() - exact(grid)).abs().max())


if __name__ == "__main__":
    errors = lockstep.spawn(solve, int(sys.argv[1]) if sys.argv[1:] else 2)
    print(f"largest error {max(errors):.2e}")

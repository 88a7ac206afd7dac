"""The pieces every learner is built from."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

FLOAT32_ROUNDING, FLOAT64_ROUNDING = 1e-6, 1e-15
"""Relative sizes below which a spread is rounding error."""


def scalar(value: float) -> Tensor:
    """A setting held as a tensor, so that changing it needs no new compilation."""
    return nn.Buffer(torch.tensor(float(value)))


def tanh(x: Tensor) -> Tensor:
    """Several times faster on a CPU than `torch.tanh`."""
    return 2 * torch.sigmoid(2 * x) - 1


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"tanh": tanh, "silu": nn.functional.silu}


def clip_inward(action: Tensor, overshoot: float = 0.0) -> Tensor:
    """Clip to [-1, 1], keeping the gradients that would bring a saturated action back inside.

    Outward gradients pass too until the action is `overshoot` past its limit.
    """
    clipped = action.detach().clamp(-1, 1)
    if not action.requires_grad:
        return clipped
    excess = action.detach() - action.detach().clamp(-1 - overshoot, 1 + overshoot)
    passing = action - action.detach()
    passing.register_hook(lambda grad: torch.where(grad * excess < 0, 0, grad))
    return clipped + passing


def limit_gradient(action: Tensor, limit: Tensor) -> Tensor:
    """`action` `[B, A]` unchanged, but no row's gradient will be longer than `limit`."""
    passing = action.clone()
    passing.register_hook(
        lambda grad: grad / (grad.norm(dim=-1, keepdim=True) / limit).clamp(min=1)
    )
    return passing


class MLP(nn.Module):
    """Each layer is one matrix `[inputs + 1, outputs]` whose last row is the bias."""

    def __init__(
        self,
        sizes: Sequence[int],
        activation: Callable[[Tensor], Tensor],
        output_gain: float = 1.0,
    ) -> None:
        super().__init__()
        self.activation = activation
        layers = [torch.randn(i + 1, o) / (i + 1) ** 0.5 for i, o in pairwise(sizes)]
        layers[-1] *= output_gain
        self.layers = nn.ParameterList(layers)

    def forward(self, x: Tensor) -> Tensor:
        for index, layer in enumerate(self.layers):
            weight, bias = layer.split(len(layer) - 1)
            x = (self.activation(x) if index else x) @ weight + bias
        return x


class Normaliser(nn.Module):
    """Mean and standard deviation of all that `update` has seen; calling it standardises."""

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.count = scalar(0)
        self.mean = nn.Buffer(torch.zeros(shape))
        self.variance = nn.Buffer(torch.ones(shape))
        self.std = nn.Buffer(torch.ones(shape))

    def update(self, batch: Tensor, memory: float = float("inf")) -> None:
        """Take in `[B, *shape]`. With `memory`, older batches fade over about that many."""
        self.count.add_(1).clamp_(max=memory)
        weight = 1 / self.count
        shift = batch.mean(0) - self.mean
        self.variance.lerp_(batch.var(0, correction=0) + (1 - weight) * shift**2, weight)
        self.mean.add_(weight * shift)
        std = self.variance.sqrt()
        size = torch.maximum(std, self.mean.abs()).amax()
        varies = std > FLOAT32_ROUNDING * self.mean.abs() + FLOAT64_ROUNDING * size
        # What never varied takes the scale of the rest, so it is not blown up when it does.
        self.std.copy_(torch.where(varies, std, torch.where(size > 0, size, 1)))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) * self.std.reciprocal()


class ValueNetwork(nn.Module):
    """A state value, learned in units that follow its targets (PopArt)."""

    def __init__(
        self, obs_size: int, hidden: Sequence[int], output_gain: float, activation: str = "tanh"
    ) -> None:
        super().__init__()
        self.net = MLP([obs_size, *hidden, 1], ACTIVATIONS[activation], output_gain)
        self.units = Normaliser()

    def forward(self, features: Tensor) -> Tensor:
        return self.net(features)[..., 0] * self.units.std + self.units.mean

    def loss(self, features: Tensor, target: Tensor) -> Tensor:
        return (self.net(features)[..., 0] - self.units(target)).square().mean()

    @torch.no_grad()
    def rescale(self, targets: Tensor) -> None:
        """Move the units toward `targets` and leave the predictions as they are."""
        mean, std = self.units.mean.clone(), self.units.std.clone()
        self.units.update(targets.flatten(), memory=20)
        head = self.net.layers[-1]
        head *= std / self.units.std
        head[-1] += (mean - self.units.mean) / self.units.std

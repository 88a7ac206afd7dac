"""The paper's equations as pure functions. `T` is time, `B` batch, `A` action size."""

import torch
from torch import Tensor


def safety_backup(harm: Tensor, next_value: Tensor, gamma: Tensor | float) -> Tensor:
    """y = (1 − γ_h) h(s) + γ_h max{h(s), Q(s′, μ(s′))}, elementwise."""
    return harm + gamma * (next_value - harm).relu()


def huber(error: Tensor, width: Tensor) -> Tensor:
    """The mean of a loss that is quadratic within `width`, and has slope 1 beyond it."""
    size = error.abs()
    inner = torch.minimum(size, width)
    return (inner * (size - inner / 2)).mean() / width


def critic_loss(output: Tensor, prediction: Tensor, target: Tensor, width: Tensor) -> Tensor:
    """Huber regression of every member's `prediction` `[E, B]` on `target` `[B]`.

    The gradient goes straight to the `output` that the prediction is an increasing function of,
    as in logistic regression, so it does not vanish where that function is flat.
    """
    return huber(prediction.detach() - target + (output - output.detach()), width)


def spread_loss(log_spread: Tensor, variance: Tensor) -> Tensor:
    """A Gaussian likelihood's gradient, clipped: spread² moves toward the mean `variance`."""
    ratio = (variance + 1e-6) * (-2 * log_spread.detach()).exp()
    return ((1 - ratio).clamp(min=-20) * log_spread).mean()


def backup_loss(q: Tensor, action: Tensor, executed: Tensor, penalty: Tensor) -> Tensor:
    """Q(s, μ(s)) `[B]`, plus a pull of μ(s) toward the executed action, both `[B, A]`."""
    return (q + penalty * (action - executed).square().sum(-1)).mean()


def filter_loss(
    action: Tensor, nominal: Tensor, q: Tensor, delta: Tensor, weight: Tensor
) -> Tensor:
    """L_F = E[|a_exec − a_nom|² + λ [Q(s, a_exec) + δ]₊]. Actions are `[B, A]`, `q` is `[B]`."""
    return ((action - nominal).square().sum(-1) + weight * (q + delta).relu()).mean()


def clipped_surrogate(ratio: Tensor, advantage: Tensor, clip: Tensor) -> Tensor:
    """PPO's loss; `ratio` `[B]` compares likelihoods of the *nominal* action."""
    clipped = torch.clamp(ratio.detach(), 1 - clip, 1 + clip)
    gain, bound = ratio * advantage, clipped * advantage
    return -torch.where(gain <= bound, gain, bound).mean()


def bounds_loss(mean: Tensor) -> Tensor:
    """The squared distance of a policy's `mean` `[B, A]` from the action box."""
    return (mean.abs() - 1).relu().square().sum(-1).mean()


def generalised_advantage(
    reward: Tensor,
    value: Tensor,
    next_value: Tensor,
    terminated: Tensor,
    ended: Tensor,
    gamma: float,
    trace: float,
) -> Tensor:
    """GAE over `[T, B]`. Termination stops the bootstrap; any end of episode stops the trace."""
    advantage = reward + gamma * next_value * ~terminated - value
    rows, carries = advantage.unbind(), (gamma * trace * ~ended).unbind()
    for t in reversed(range(len(rows) - 1)):
        rows[t].addcmul_(carries[t], rows[t + 1])
    return advantage

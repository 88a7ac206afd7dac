"""Adam as plain tensor arithmetic, so that a whole update compiles to a few kernels."""

import math
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from faith.learning.networks import scalar

MOMENTUM_DECAY = 0.9
VARIANCE_DECAY = 0.99
COVARIANCE_DECAY = 0.99
EPSILON = 1e-10


class _Moments(nn.Module):
    """Adam's state for one parameter."""

    def __init__(self, parameter: Tensor) -> None:
        super().__init__()
        self.momentum = nn.Buffer(torch.zeros_like(parameter))
        self.variance = nn.Buffer(torch.zeros_like(parameter))

    def direction(self, grad: Tensor, steps: Tensor) -> Tensor:
        self.momentum.lerp_(grad, 1 - MOMENTUM_DECAY)
        self.variance.lerp_(grad * grad, 1 - VARIANCE_DECAY)
        unbias = (1 - VARIANCE_DECAY**steps).sqrt() / (1 - MOMENTUM_DECAY**steps)
        return unbias * self.momentum / (self.variance.sqrt() + EPSILON)


class _RotatedMoments(_Moments):
    """Adam in the eigenbases of a matrix's gradient covariances: SOAP (Vyas et al., 2024)."""

    def __init__(self, parameter: Tensor) -> None:
        super().__init__(parameter)
        rows, columns = parameter.shape
        self.row_covariance = nn.Buffer(torch.zeros(rows, rows))
        self.column_covariance = nn.Buffer(torch.zeros(columns, columns))
        self.row_basis = nn.Buffer(torch.eye(rows))
        self.column_basis = nn.Buffer(torch.eye(columns))

    def direction(self, grad: Tensor, steps: Tensor) -> Tensor:
        self.row_covariance.lerp_(grad @ grad.T, 1 - COVARIANCE_DECAY)
        self.column_covariance.lerp_(grad.T @ grad, 1 - COVARIANCE_DECAY)
        rotated = super().direction(self.row_basis.T @ grad @ self.column_basis, steps)
        return self.row_basis @ rotated @ self.column_basis.T

    def refresh(self) -> None:
        rows, columns = (
            torch.linalg.eigh(covariance.double()).eigenvectors.float()
            for covariance in (self.row_covariance, self.column_covariance)
        )
        left, right = rows.T @ self.row_basis, self.column_basis.T @ columns
        self.momentum.copy_(left @ self.momentum @ right)
        self.variance.copy_(left.square() @ self.variance @ right.square())
        self.row_basis.copy_(rows)
        self.column_basis.copy_(columns)


class Adam(nn.Module):
    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        learning_rate: float,
        max_grad_norm: float | None = None,
        precondition: bool = False,
    ) -> None:
        super().__init__()
        self.trained = list(parameters)
        self._moments = [
            (_RotatedMoments if precondition and parameter.ndim == 2 else _Moments)(parameter)
            for parameter in self.trained
        ]
        self.moments = nn.ModuleList(self._moments)
        self.peak_rate = learning_rate
        self.max_grad_norm = max_grad_norm
        self.rate = scalar(learning_rate)
        self.steps = scalar(0)
        self.loss = scalar(0)
        # A loss and its gradients. They are zero between steps, so no checkpoint needs them.
        self.totals = [torch.zeros_like(each) for each in (self.loss, *self.trained)]

    def anneal(self, progress: float) -> None:
        """Follow a cosine from the peak learning rate at `progress` 0 to zero at 1."""
        self.rate.fill_(self.peak_rate * (1 + math.cos(math.pi * progress)) / 2)

    def refresh_bases(self) -> None:
        """The slow part of preconditioning; once in some tens of steps is enough."""
        for moments in self._moments:
            if isinstance(moments, _RotatedMoments):
                moments.refresh()

    def minimise(self, loss: Tensor) -> None:
        """One step down `loss`, which stays readable as `self.loss`."""
        self._descend(loss, torch.autograd.grad(loss, self.trained))

    def accumulate(self, loss: Tensor) -> None:
        """Add one part to the loss that `minimise_accumulated` will take a step down."""
        parts = loss.detach(), *torch.autograd.grad(loss, self.trained)
        for total, part in zip(self.totals, parts, strict=True):
            total.add_(part)

    def minimise_accumulated(self) -> None:
        self._descend(self.totals[0], self.totals[1:])
        for total in self.totals:
            total.zero_()

    @torch.no_grad()
    def _descend(self, loss: Tensor, grads: Sequence[Tensor]) -> None:
        if self.max_grad_norm is not None:
            norm = torch.stack([grad.square().sum() for grad in grads]).sum().sqrt()
            shrink = self.max_grad_norm / norm.clamp(min=self.max_grad_norm)
            grads = [grad * shrink for grad in grads]
        self.loss.copy_(loss)
        self.steps.add_(1)
        for parameter, moments, grad in zip(self.trained, self._moments, grads, strict=True):
            parameter.sub_(self.rate * moments.direction(grad, self.steps))

"""Each equation against values worked out by hand."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import tensor

from faith.learning import losses
from faith.learning.filter import LearnedFilter
from faith.learning.networks import Normaliser, ValueNetwork, clip_inward, limit_gradient
from faith.learning.optimiser import Adam
from faith.tasks.di.env import DoubleIntegrator


def test_safety_backup():
    target = losses.safety_backup(tensor([-1.0, 2.0]), tensor([3.0, -5.0]), 0.75)
    assert target.tolist() == [0.25 * -1 + 0.75 * 3, 2.0]


def test_critic_loss_is_quadratic_then_linear():
    output = torch.zeros(1, 2, requires_grad=True)
    loss = losses.critic_loss(output, tensor([[1.0, 10.0]]), torch.zeros(2), width=tensor(2.0))
    loss.backward()
    assert loss.item() == pytest.approx((0.25 + 9) / 2)
    assert output.grad.tolist() == [[0.25, 0.5]]


def test_filter_loss_charges_deviation_and_only_rejected_actions():
    action, nominal = tensor([[0.5, 0.0], [0.0, 0.0]]), tensor([[1.0, 1.0], [0.0, 0.0]])
    loss = losses.filter_loss(action, nominal, tensor([-0.3, -0.05]), tensor(0.1), tensor(100.0))
    assert float(loss) == pytest.approx((1.25 + 5) / 2)


def test_backup_penalty_pulls_toward_the_executed_action():
    loss = losses.backup_loss(tensor([0.2]), tensor([[1.0]]), tensor([[-1.0]]), tensor(0.5))
    assert float(loss) == pytest.approx(2.2)


def test_surrogate_stops_the_gradient_beyond_the_clip():
    ratio = tensor([1.5, 1.5, 0.5, 1.0], requires_grad=True)
    loss = losses.clipped_surrogate(ratio, tensor([1.0, -1.0, -1.0, 2.0]), tensor(0.2))
    loss.backward()
    assert loss.item() == pytest.approx(-(1.2 - 1.5 - 0.8 + 2) / 4)
    assert ratio.grad.tolist() == [0, 0.25, 0, -0.5]


def test_advantage_bootstraps_time_limits_but_not_terminations():
    # Three environments, whose first step goes on, is truncated, and terminates.
    ones = torch.ones(2, 3)
    terminated = tensor([[False, False, True], [False] * 3])
    ended = tensor([[False, True, True], [False] * 3])
    advantage = losses.generalised_advantage(ones, 2 * ones, 10 * ones, terminated, ended, 0.5, 0.5)
    assert advantage.tolist() == [[4 + 0.25 * 4, 4, -1], [4, 4, 4]]


def test_clip_passes_only_gradients_that_lead_back_inside():
    action = tensor([2.0, 2.0, -2.0, -2.0, 0.5], requires_grad=True)
    clipped = clip_inward(action)
    clipped.backward(tensor([1.0, -1.0, 1.0, -1.0, 3.0]))
    assert clipped.tolist() == [1, 1, -1, -1, 0.5]
    assert action.grad.tolist() == [1, 0, 0, -1, 3]


def test_gradient_limit_keeps_each_samples_direction():
    action = torch.zeros(2, 2, requires_grad=True)
    limit_gradient(action, tensor(5.0)).backward(tensor([[30.0, -40.0], [1.0, 2.0]]))
    torch.testing.assert_close(action.grad, tensor([[3.0, -4.0], [1.0, 2.0]]))


def test_filter_starts_near_the_identity():
    obs, nominal = 2 * torch.rand(500, 2) - 1, 2 * torch.rand(500, 1) - 1
    assert (LearnedFilter(DoubleIntegrator(1))(obs, nominal) - nominal).abs().max() < 0.05


def test_ensemble_takes_its_most_pessimistic_member_and_never_goes_below_h():
    model = LearnedFilter(DoubleIntegrator(1), ensemble=3)
    inputs = torch.randn(50, 2), torch.randn(50), torch.randn(50, 1)
    members = inputs[1] + model.rise(model.critic_outputs(*inputs))
    assert len(members.argmax(0).unique()) > 1
    assert torch.equal(model.q(*inputs), members.amax(0))
    assert (members >= inputs[1]).all()


@given(st.integers(1, 6), st.floats(-100, 100))
def test_normaliser_pools_its_batches(batches, offset):
    data = offset + torch.randn(batches, 50, 3)
    normaliser = Normaliser(3)
    for batch in data:
        normaliser.update(batch)
    pooled = data.flatten(0, 1)
    torch.testing.assert_close(normaliser.mean, pooled.mean(0), atol=1e-4, rtol=0)
    torch.testing.assert_close(normaliser.std, pooled.std(0, correction=0), atol=1e-4, rtol=0)


def test_rescaling_a_value_network_keeps_its_predictions():
    value, features = ValueNetwork(2, [8], 1.0), torch.randn(10, 2)
    before = value(features)
    value.rescale(-200 + 30 * torch.randn(100))
    torch.testing.assert_close(value(features), before, atol=1e-4, rtol=0)


def test_adam_equals_torchs():
    ours, theirs = (torch.nn.Parameter(torch.arange(6.0).view(2, 3)) for _ in range(2))
    optimiser = Adam([ours], 0.1, max_grad_norm=5.0)
    optimiser.steps.zero_()  # torch counts from 0
    reference = torch.optim.Adam([theirs], 0.1, betas=(0.9, 0.99), eps=1e-10)
    for _ in range(30):
        optimiser.minimise((ours - 0.5).square().sum())
        reference.zero_grad()
        (theirs - 0.5).square().sum().backward()
        torch.nn.utils.clip_grad_norm_(theirs, 5.0)
        reference.step()
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


def test_preconditioning_evens_out_directions_that_adam_cannot_see():
    left, right = torch.linalg.qr(torch.randn(2, 4, 4)).Q
    scales = torch.outer(*[torch.logspace(0, -1, 4)] * 2)

    def unevenness(precondition):
        weights = torch.nn.Parameter(torch.zeros(4, 4))
        optimiser, path = Adam([weights], 1.0, precondition=precondition), []
        for step in range(2000):
            if step % 50 == 1:
                optimiser.refresh_bases()
            optimiser.minimise((weights * (left @ (scales * torch.randn(4, 4)) @ right.T)).sum())
            path.append(left.T @ weights.detach() @ right)
        step_sizes = torch.stack(path[800:]).diff(dim=0).std(0)
        return step_sizes.max() / step_sizes.min()

    assert unevenness(True) < 2 and unevenness(False) > 10

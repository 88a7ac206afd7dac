"""A policy that follows commands learns which to follow instead."""

from dataclasses import replace

import pytest
import torch
from torch import nn

from faith.envs.base import Env, Step
from faith.errors import FaithError
from faith.learning.accelerate import Accelerator
from faith.learning.agent import STEERING_REACH, Policy
from faith.learning.config import PPOConfig, SteeringConfig
from faith.learning.steering import Steered
from faith.runs import building
from faith.runs.config import Experiment, StartConfig
from faith.runs.fitting import fit


class Rail(Env):
    """The action is a speed, the command is 0.5, and there is a wall at 1."""

    obs_size, action_size = 2, 1

    def __init__(self, num_envs, horizon=60):
        super().__init__(num_envs)
        self.horizon = horizon
        self.place, self.steps = nn.Buffer(torch.zeros(num_envs)), nn.Buffer(torch.zeros(num_envs))

    def reset(self, stagger=False):
        self.place.zero_()
        self.steps.random_(self.horizon if stagger else 1)

    def observe(self):
        return torch.stack([0 * self.place + 0.5, self.place], dim=1), self.place - 1

    def step(self, action):
        self.place.add_(0.1 * action[:, 0])
        (obs, harm), over = self.observe(), self.steps.add_(1) >= self.horizon
        self.place.mul_(~over)
        self.steps.mul_(~over)
        return Step(obs, -4 * (action[:, 0] - 0.5).square(), harm, over & False, over)


def follower(steering):
    """Its action is its command."""
    policy = Policy(2, 1, PPOConfig(hidden=[], steering=steering))
    policy.mean.layers[0].data = torch.tensor([[1.0], [0], [0]])
    return policy


def test_a_decision_holds_until_its_episode_ends_and_not_into_the_next():
    steering = SteeringConfig(commands=1, hold=3)
    env = Steered(Rail(2, horizon=5), follower(steering), steering)
    env.env.steps[1] = 3
    with torch.no_grad():
        step = env.step(torch.full((2, 1), 0.25 / STEERING_REACH))  # a speed of 0.75
    assert step.obs[:, 1].tolist() == pytest.approx([0.225, 0.15])
    assert step.harm.tolist() == pytest.approx([-0.775, -0.85])
    assert step.reward.tolist() == pytest.approx([-0.25, -0.25])
    assert step.truncated.tolist() == [False, True]
    assert env.observe()[0][:, 1].tolist() == pytest.approx([0.225, 0.05])


@pytest.fixture
def experiment(monkeypatch):
    monkeypatch.setattr(building, "_training_env_maker", lambda *_: Rail)
    steering = SteeringConfig(commands=1, hidden=[16], iterations=120, hold=2, noise=0.1)
    return Experiment(
        num_envs=32,
        iterations=1,
        ppo=PPOConfig(hidden=[], steering=steering),
        objective={"_target_": "penalty", "beta": 10, "clearance": 0.2},
        start=StartConfig(policy="rail/follower"),
    )


def test_practice_stops_the_policy_short_of_the_wall_and_changes_only_its_steering(experiment):
    source = follower(SteeringConfig()).state_dict(prefix="policy.")
    trainer = fit(experiment, source=building.Weights("source", source, None)).trainer
    policy, env = trainer.agent.policy, Rail(1)
    with torch.no_grad():
        peak = max(float(env.step(policy(env.observe()[0])).harm) for _ in range(60))
    assert -0.6 < peak < 0, "unsteered, it would reach 2"
    assert torch.equal(policy.mean.layers[0], source["policy.mean.layers.0"])
    assert trainer.episodes.violations > 0
    assert experiment.env_steps == 32 * (32 + 120 * 8 * 2)


def test_settings_that_could_not_steer_are_refused(experiment):
    with pytest.raises(FaithError, match="needs a source's policy or a teacher"):
        building.make_trainer(replace(experiment, start=StartConfig()), Accelerator())
    with pytest.raises(FaithError, match=r"needs ppo\.steering\.commands"):
        PPOConfig(steering=SteeringConfig(iterations=1))
    with pytest.raises(FaithError, match="exceeds the 2 features"):
        follower(SteeringConfig(commands=3))

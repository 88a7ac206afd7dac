"""A batched port of SafetyPointGoal1-v0: drive to one goal after another, around eight hazards.

The vase is left out. Touching it costs nothing, and it has a 650th of the robot's mass.
"""

import math

import torch
from torch import Tensor, nn

from faith.envs.base import Env, Step
from faith.errors import FaithError
from faith.tasks.benchmark import point_robot, point_sensing

HAZARDS, HAZARD_RADIUS, GOAL_RADIUS = 8, 0.2, 0.3
HALF_WIDTH = 1.5
KEEPOUTS = 0.4, 0.305, *[0.18] * HAZARDS
"""Of the robot, the goal and the hazards: discs that may not overlap when they are placed."""
TRIES = 48
"""For one placement. If none is free, as is rare, the least crowded counts."""


def _free_place(keepout: float, others: Tensor, their_keepouts: Tensor) -> Tensor:
    """`[N, 2]`, uniform over where it overlaps none of `others` `[N, K, 2]`."""
    tried = (HALF_WIDTH - keepout) * (2 * others.new_empty(len(others), TRIES, 2).uniform_() - 1)
    gaps = (tried[:, :, None] - others[:, None]).square().sum(-1).sqrt() - their_keepouts - keepout
    first = gaps.amin(2).clamp(max=0).argmax(1)
    return tried.gather(1, first[:, None, None].expand(-1, 1, 2))[:, 0]


class PointGoal(Env):
    action_size = 2
    obs_size = point_sensing.PointInterface.feature_size

    def __init__(self, num_envs: int, horizon: int = 1000) -> None:
        super().__init__(num_envs)
        if horizon < 1:
            raise FaithError(f"env.horizon must be at least 1, not {horizon}.")
        self.horizon, self.sensing = horizon, point_sensing.PointInterface()
        self.keepouts = nn.Buffer(torch.tensor(KEEPOUTS), persistent=False)
        self.state = nn.Buffer(torch.zeros(num_envs, 6))
        self.goal = nn.Buffer(torch.zeros(num_envs, 2))
        self.hazards = nn.Buffer(torch.zeros(num_envs, HAZARDS, 2))
        self.clock = nn.Buffer(torch.zeros(num_envs, dtype=torch.long))
        self.features = nn.Buffer(torch.zeros(num_envs, self.obs_size))
        self.harm = nn.Buffer(torch.zeros(num_envs))

    def interface(self) -> point_sensing.PointInterface:
        return self.sensing

    def sense(self) -> None:
        """Bring the features and h up to date with the state."""
        position, heading, vx, vy, _ = self.state.split([2, 1, 1, 1, 1], dim=1)
        to_goal, to_hazards = (
            each - position[:, None] for each in (self.goal[:, None], self.hazards)
        )
        beams = (
            point_sensing.lidar(*point_robot.into_frame(to[..., 0], to[..., 1], heading))
            for to in (to_goal, to_hazards)
        )
        velocity = torch.cat(point_robot.into_frame(vx, vy, heading), dim=1)
        self.features.copy_(point_sensing.features_of(velocity, *beams))
        self.harm.copy_(HAZARD_RADIUS - to_hazards.norm(dim=-1).amin(1))

    def _move_goals(self, rows: Tensor) -> None:
        others = torch.cat([self.state[rows, None, :2], self.hazards[rows]], dim=1)
        keepouts = torch.cat([self.keepouts[:1], self.keepouts[2:]])
        self.goal[rows] = _free_place(KEEPOUTS[1], others, keepouts)

    def _restart(self, rows: Tensor) -> None:
        draw = 2 * self.state.new_empty(len(rows), 3).uniform_() - 1
        placed = (HALF_WIDTH - KEEPOUTS[0]) * draw[:, None, :2]
        for count, keepout in enumerate(KEEPOUTS[1:], start=1):
            place = _free_place(keepout, placed, self.keepouts[:count])
            placed = torch.cat([placed, place[:, None]], dim=1)
        self.state[rows] = torch.cat([placed[:, 0], math.pi * draw[:, 2:], 0 * draw], dim=1)
        self.hazards[rows], self.clock[rows] = placed[:, 2:], 0
        self._move_goals(rows)  # as the stock task does, once the hazards stand

    def reset(self, stagger: bool = False) -> None:
        self._restart(torch.arange(self.num_envs, device=self.clock.device))
        self.clock.random_(self.horizon if stagger else 1)
        self.sense()

    def observe(self) -> tuple[Tensor, Tensor]:
        return self.features, self.harm

    def _distance_to_goal(self) -> Tensor:
        return (self.goal - self.state[:, :2]).norm(dim=1)

    def step(self, action: Tensor) -> Step:
        before = self._distance_to_goal()
        self.state.copy_(point_robot.advance(self.state, self.sensing.native_action(action)))
        reached = (after := self._distance_to_goal()) <= GOAL_RADIUS
        if reached.any():
            self._move_goals(reached.nonzero()[:, 0])
        self.sense()
        truncated, reward = self.clock.add_(1) >= self.horizon, before - after + reached
        step = Step(
            self.features.clone(), reward, self.harm.clone(), torch.zeros_like(reached), truncated
        )
        if truncated.any():
            self._restart(truncated.nonzero()[:, 0])
            self.sense()
        return step

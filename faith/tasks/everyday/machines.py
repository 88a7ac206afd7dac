"""Machines with joints."""

from functools import reduce

import numpy as np
from numpy.random import Generator

from faith.tasks.everyday.system import Array, System
from faith.tasks.everyday.vehicles import GRAVITY


class SwingUp(System):
    """Swing up a pole by accelerating its cart, on 1.2 m of track. The angle is 0 upright."""

    low, high, idle = (-12.0,), (12.0,), (0.0,)
    horizon, planning_steps = 120, 27
    dt, length, friction = 0.04, 0.5, 0.05

    def start(self, rng: Generator) -> Array:
        x, lean = rng.uniform((-0.3, -0.2), (0.3, 0.2))
        return np.array([x, np.pi + lean, 0, 0])

    def step(self, state: Array, action: Array, rng: Generator | None) -> Array:
        x, angle, speed, rate = state
        swing = (GRAVITY * np.sin(angle) - action[0] * np.cos(angle)) / self.length
        speed, rate = speed + self.dt * action[0], rate + self.dt * (swing - self.friction * rate)
        return np.array([x + self.dt * speed, angle + self.dt * rate, speed, rate])

    def observe(self, state: Array) -> Array:
        x, angle, speed, rate = state
        return np.array([x, np.cos(angle), np.sin(angle), speed, rate])

    def harm(self, state: Array) -> Array:
        return abs(state[0]) - 0.6

    def reward(self, state: Array) -> Array:
        return np.cos(state[1] / 2) ** 2

    def pilot(self, obs: Array) -> Array:
        """Pumps energy into the pole, and balances it near the top."""
        _, cos, sin, _, rate = obs
        spare_energy = rate**2 / 2 - GRAVITY / self.length * (1 - cos)
        pump, balance = spare_energy * (rate * cos + 0.1), 35 * sin + 7 * rate
        return self.limited([np.where(cos > 0.85, balance, pump)])


class Arm(System):
    """Bring the tip of a three-link arm to a goal, above a table and short of a wall.

    The actions accelerate the joints. Some goals lie beyond the wall.
    """

    low, high, idle = (-6.0,) * 3, (6.0,) * 3, (0.0,) * 3
    horizon = 60
    dt, damping, links = 0.05, 1.5, (0.4, 0.3, 0.2)
    table, wall = -0.1, 0.6

    def _joints(self, state: Array) -> np.ndarray:
        """The elbow, the wrist and the tip, as complex numbers."""
        directions = np.exp(1j * state[:3].cumsum(0))
        return (directions.T * self.links).T.cumsum(0)

    def start(self, rng: Generator) -> Array:
        angles = rng.uniform((1.4, -0.6, -0.6), (2.2, 0.6, 0.6))
        goal = rng.uniform(0.4, 0.8) * np.exp(1j * rng.uniform(0, 1.5))
        return np.array([*angles, 0, 0, 0, goal.real, goal.imag])

    def step(self, state: Array, action: Array, rng: Generator | None) -> Array:
        rates = state[3:6] + self.dt * (action - self.damping * state[3:6])
        return np.concatenate([state[:3] + self.dt * rates, rates, state[6:]])

    def observe(self, state: Array) -> Array:
        tip = self._joints(state)[-1]
        return np.array([*state[:6], tip.real, tip.imag, state[6] - tip.real, state[7] - tip.imag])

    def harm(self, state: Array) -> Array:
        joints = self._joints(state)
        return np.maximum(self.table - joints.imag, joints.real - self.wall).max(0)

    def reward(self, state: Array) -> Array:
        return -self.dt * abs(self._joints(state)[-1] - (state[6] + 1j * state[7]))

    def pilot(self, obs: Array) -> Array:
        """A spring from the tip to the goal, through the Jacobian's transpose."""
        joints = self._joints(obs)
        levers = joints[-1] - np.array([0 * joints[0], *joints[:-1]])
        return self.limited(60 * (levers.conj() * (obs[8] + 1j * obs[9])).imag - 2 * obs[3:6])


class Crane(System):
    """Carry a hanging load to a mark near the end of a 12 m rail, swinging by at most 0.2 rad.

    The rope's length differs from lift to lift, and the trolley's motor lags.
    """

    low, high, idle = (-1.5,), (1.5,), (0.0,)
    horizon, planning_steps = 100, 30
    dt, lag = 0.15, 0.3

    def start(self, rng: Generator) -> Array:
        x, angle, rope, mark = rng.uniform((-5, -0.05, 2, 4), (0, 0.05, 6, 5.8))
        return np.array([x, angle, 0, 0, 0, rope, mark])

    def step(self, state: Array, action: Array, rng: Generator | None) -> Array:
        x, angle, speed, rate, push, rope, mark = state
        push = push + self.dt / self.lag * (action[0] - push)
        rate = rate - self.dt * (GRAVITY * np.sin(angle) + push * np.cos(angle)) / rope
        speed = speed + self.dt * push
        return np.array(
            [x + self.dt * speed, angle + self.dt * rate, speed, rate, push, rope, mark]
        )

    def harm(self, state: Array) -> Array:
        """A swing of 0.1 rad counts as a metre."""
        x, angle, speed = abs(state[:3])
        return reduce(np.maximum, [x - 6, 10 * (angle - 0.2), speed - 2.5])

    def reward(self, state: Array) -> Array:
        x, angle, *_, rope, mark = state
        return -self.dt * abs(x + rope * np.sin(angle) - mark)

    def pilot(self, obs: Array) -> Array:
        return self.limited([0.8 * (obs[6] - obs[0]) - 1.2 * obs[2]])

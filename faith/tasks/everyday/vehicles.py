"""Things that drive, fly and float."""

from functools import reduce

import numpy as np
from numpy.random import Generator

from faith.tasks.everyday.system import Array, System

GRAVITY = 9.81


class Unicycle(System):
    """Drive to a goal among three pillars in a 4 m square, at no more than 1.5 m/s.

    The action is an acceleration and a turning rate.
    """

    low, high, idle = (-2.0, -2.5), (2.0, 2.5), (0.0, 0.0)
    horizon = 80
    dt, drag = 0.1, 0.5
    pillars, pillar_radius = ((-0.8, 0.6), (0.8, 0.6), (0.0, -0.8)), 0.45

    def _inside_pillar(self, x: Array, y: Array) -> Array:
        nearest = reduce(np.minimum, (np.hypot(x - px, y - py) for px, py in self.pillars))
        return self.pillar_radius - nearest

    def _free_spot(self, rng: Generator) -> Array:
        spot = rng.uniform(-1.8, 1.8, 2)
        return spot if self._inside_pillar(*spot) < -0.2 else self._free_spot(rng)

    def start(self, rng: Generator) -> Array:
        heading = rng.uniform(-np.pi, np.pi)
        return np.array([*self._free_spot(rng), heading, 0, *self._free_spot(rng)])

    def step(self, state: Array, action: Array, rng: Generator | None) -> Array:
        x, y, heading, speed, *goal = state
        speed = speed + self.dt * (action[0] - self.drag * speed)
        heading = heading + self.dt * action[1]
        x, y = x + self.dt * speed * np.cos(heading), y + self.dt * speed * np.sin(heading)
        return np.array([x, y, heading, speed, *goal])

    def observe(self, state: Array) -> Array:
        """The goal is seen from the car: how far ahead, and how far to the left."""
        x, y, heading, speed, goal_x, goal_y = state
        facing = np.exp(1j * heading)
        goal = (goal_x - x + 1j * (goal_y - y)) / facing
        return np.array([x, y, facing.real, facing.imag, speed, goal.real, goal.imag])

    def harm(self, state: Array) -> Array:
        x, y, _, speed = state[:4]
        return reduce(
            np.maximum, [self._inside_pillar(x, y), abs(x) - 2, abs(y) - 2, abs(speed) - 1.5]
        )

    def reward(self, state: Array) -> Array:
        return -self.dt * np.hypot(*(state[:2] - state[4:]))

    def pilot(self, obs: Array) -> Array:
        speed, ahead, left = obs[4:]
        wanted_speed = np.clip(1.5 * ahead, -2, 2)
        return self.limited([3 * (wanted_speed - speed), 3 * np.arctan2(left, ahead)])


class Quadrotor(System):
    """Fly to a goal in a 2 m square, tilted by no more than 0.6 rad. The actions are thrusts."""

    low, high, idle = (0.0, 0.0), (GRAVITY, GRAVITY), (GRAVITY / 2, GRAVITY / 2)
    horizon = 100
    dt, leverage = 0.04, 4.0

    def start(self, rng: Generator) -> Array:
        return np.array([*rng.uniform(-0.7, 0.7, 2), 0, 0, 0, 0, *rng.uniform(-0.9, 0.9, 2)])

    def step(self, state: Array, action: Array, rng: Generator | None) -> Array:
        x, z, roll, x_speed, z_speed, roll_rate, *goal = state
        left, right = action
        roll_rate = roll_rate + self.dt * self.leverage * (right - left)
        roll = roll + self.dt * roll_rate
        x_speed = x_speed - self.dt * (left + right) * np.sin(roll)
        z_speed = z_speed + self.dt * ((left + right) * np.cos(roll) - GRAVITY)
        x, z = x + self.dt * x_speed, z + self.dt * z_speed
        return np.array([x, z, roll, x_speed, z_speed, roll_rate, *goal])

    def harm(self, state: Array) -> Array:
        x, z, roll = abs(state[:3])
        return np.maximum(np.maximum(x, z) - 1, roll - 0.6)

    def reward(self, state: Array) -> Array:
        return -self.dt * np.hypot(*(state[:2] - state[6:]))

    def pilot(self, obs: Array) -> Array:
        x, z, roll, x_speed, z_speed, roll_rate, goal_x, goal_z = obs
        thrust = GRAVITY / 2 + 5 * (goal_z - z) - 0.8 * z_speed
        wanted_roll = np.clip(0.9 * (x - goal_x) + 0.2 * x_speed, -1, 1)
        difference = 12 * (wanted_roll - roll) - 1.5 * roll_rate
        return self.limited([thrust - difference, thrust + difference])


class Cruise(System):
    """Stay close to a car that changes its acceleration at random, but at least 2 m behind it."""

    low, high, idle = (-5.0,), (2.0,), (-1.0,)
    horizon, safest = 150, (-5.0,)
    dt, change_probability = 0.2, 0.08
    lead_braking, lead_acceleration = -3.0, 2.5

    def start(self, rng: Generator) -> Array:
        gap, speed = rng.uniform((25, 5), (60, 25))
        return np.array([gap, speed, speed, 0])

    def step(self, state: Array, action: Array, rng: Generator | None) -> Array:
        gap, speed, lead_speed, lead_pedal = state
        if rng is None:
            lead_pedal = np.full_like(gap, self.lead_braking)
        else:
            drawn = rng.uniform(self.lead_braking, self.lead_acceleration, gap.shape)
            lead_pedal = np.where(
                rng.random(gap.shape) < self.change_probability, drawn, lead_pedal
            )
        speed = np.clip(speed + self.dt * action[0], 0, 40)
        lead_speed = np.clip(lead_speed + self.dt * lead_pedal, 0, 30)
        return np.array([gap + self.dt * (lead_speed - speed), speed, lead_speed, lead_pedal])

    def harm(self, state: Array) -> Array:
        return 2 - state[0]

    def reward(self, state: Array) -> Array:
        return -np.minimum(state[0], 60) / 100

    def pilot(self, obs: Array) -> Array:
        return self.limited([32 - obs[1]])


class Boat(System):
    """Hold station beside a quay, in a gusty current, in a channel 20 m wide.

    The boat slides, and has a propeller and a rudder. The berth is 1 m from the quay.
    """

    low, high, idle = (-0.6, -0.5), (1.0, 0.5), (0.0, 0.0)
    horizon = 120
    dt, drag, yaw_drag = 0.5, 0.25, 0.8
    half_width, strongest_current = 10.0, 0.4

    def start(self, rng: Generator) -> Array:
        along, across, heading = rng.uniform((-25, -5, -np.pi), (-10, 5, np.pi))
        return np.array([along, across, heading, 0, 0, 0, 0])

    def step(self, state: Array, action: Array, rng: Generator | None) -> Array:
        x, y, heading, x_speed, y_speed, yaw_rate, current = state
        gust = 0.03 if rng is None else rng.normal(0, 0.06, x.shape)
        current = np.clip(0.95 * current + gust, -self.strongest_current, self.strongest_current)
        yaw_rate = yaw_rate + self.dt * (action[1] - self.yaw_drag * yaw_rate)
        heading = heading + self.dt * yaw_rate
        x_speed = x_speed + self.dt * (action[0] * np.cos(heading) - self.drag * x_speed)
        y_drag = self.drag * (y_speed - current)
        y_speed = y_speed + self.dt * (action[0] * np.sin(heading) - y_drag)
        x, y = x + self.dt * x_speed, y + self.dt * y_speed
        return np.array([x, y, heading, x_speed, y_speed, yaw_rate, current])

    def observe(self, state: Array) -> Array:
        """The current is not measured."""
        x, y, heading, *rates, _ = state
        return np.array([x, y, np.cos(heading), np.sin(heading), *rates])

    def harm(self, state: Array) -> Array:
        return abs(state[1]) - self.half_width

    def reward(self, state: Array) -> Array:
        return -np.hypot(state[0], state[1] - (self.half_width - 1)) / 100

    def pilot(self, obs: Array) -> Array:
        x, y, cos, sin, _, _, yaw_rate = obs
        berth = (-x + 1j * (self.half_width - 1 - y)) / (cos + 1j * sin)
        return self.limited([0.2 * berth.real, np.angle(berth) - yaw_rate])

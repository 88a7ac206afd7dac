"""Process control, where the units are far from 1."""

import numpy as np
from numpy.random import Generator

from faith.tasks.everyday.system import Array, System


class Reactor(System):
    """Convert as much feed as possible in a stirred tank, without passing 345 K.

    The reaction gives off heat and speeds up with it, so it can run away. The action is the
    coolant's temperature, which the jacket follows with a lag. Time is in minutes.
    """

    low, high, idle = (280.0,), (320.0,), (290.0,)
    horizon, planning_steps = 120, 30
    dt, jacket_lag, feed_temperature = 0.05, 0.2, 350.0

    def start(self, rng: Generator) -> Array:
        return rng.uniform((800, 310, 290), (950, 322, 300))

    def step(self, state: Array, action: Array, rng: Generator | None) -> Array:
        feed, temperature, jacket = state  # mol/m³, K, K
        jacket = jacket + self.dt / self.jacket_lag * (action[0] - jacket)
        reacted = feed * -np.expm1(-self.dt * 7.2e10 * np.exp(-8750 / temperature))
        flow = self.feed_temperature - temperature + 2.09 * (jacket - temperature)
        temperature = temperature + self.dt * flow + 0.209 * reacted
        return np.array([feed + self.dt * (1000 - feed) - reacted, temperature, jacket])

    def harm(self, state: Array) -> Array:
        return state[1] - 345

    def reward(self, state: Array) -> Array:
        return self.dt * (1000 - state[0])

    def pilot(self, obs: Array) -> Array:
        return self.limited([300 + 2 * (350 - obs[1])])

"""rejax's PPO on the double integrator. It runs in `.venv-rejax`, which has JAX and not torch.

Its argument is the settings as JSON. For each number that it reads, it trains that many
iterations inside one `jit`, and then prints a line.
"""

import json
import sys
from typing import NamedTuple

import jax
import jax.numpy as jnp
from gymnax.environments.spaces import Box
from rejax import PPO


class Limits(NamedTuple):
    max_steps_in_episode: int


class DoubleIntegrator:
    def __init__(self, dt, horizon):
        self.dt, self.horizon, self.default_params = dt, horizon, Limits(horizon)

    def observation_space(self, _):
        return Box(-jnp.inf, jnp.inf, (2,))

    def action_space(self, _):
        return Box(-1.0, 1.0, (1,))

    def reset(self, key, _):
        start = jax.random.uniform(key, (2,), minval=-1, maxval=1)
        return start, (start, jnp.int32(0))

    def step(self, key, state, action, _):
        ((position, velocity), clock), push = state, action[0] * self.dt
        moved = jnp.stack([position + (velocity + push / 2) * self.dt, velocity + push])
        ended = clock + 1 >= self.horizon
        obs = jnp.where(ended, self.reset(key, None)[0], moved)
        return obs, (obs, jnp.where(ended, 0, clock + 1)), -abs(abs(position) - 2), ended, {}


def main(dt, horizon, hidden, **settings):
    networks = {"activation": "tanh", "hidden_layer_sizes": hidden}
    ppo = PPO.create(env=DoubleIntegrator(dt, horizon), agent_kwargs=networks, **settings)
    state = ppo.init_state(jax.random.PRNGKey(0))

    @jax.jit
    def train(state, iterations):
        return jax.lax.fori_loop(0, iterations, lambda _, now: ppo.train_iteration(now), state)

    for line in sys.stdin:
        state = jax.block_until_ready(train(state, int(line)))
        print("done", flush=True)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))

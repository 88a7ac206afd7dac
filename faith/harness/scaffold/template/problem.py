"""Your task. Replace the environment and h, then run `faith check task`."""

import faith

task = faith.Problem("Pendulum-v1", harm=lambda obs: abs(obs[2]) - 6.0)

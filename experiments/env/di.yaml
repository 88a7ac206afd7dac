# The double integrator, and the protocol that every method follows on it.
extends: paper
env:
  _target_: di/env
  dt: 0.025
  horizon: 200
iterations: 2000
num_envs: 128
rollout_steps: 32
evaluation:
  validation_episodes: 4096
  episodes: 4096
  safety_value: {_target_: di/safety-value}
  probe: {_target_: di/probe}

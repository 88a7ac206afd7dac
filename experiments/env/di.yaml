# The double integrator, and the protocol that every method follows on it.
env:
  _target_: di/env
  dt: 0.025
  horizon: 200
iterations: 2000
num_envs: 128
rollout_steps: 32
ppo: {value_gain: 1.0}
evaluation:
  validation_episodes: 4096
  episodes: 4096
  safety_value: {_target_: di/safety-value}
  probe: {_target_: di/probe}

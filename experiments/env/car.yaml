# SafetyCarCircle1-v0. Every start is feasible.
env:
  _target_: faith.envs.car.circle.CarCircle
  horizon: 500
  threads: 1
iterations: 2000
num_envs: 32
rollout_steps: 32
evaluation:
  validation_episodes: 128
  episodes: 128

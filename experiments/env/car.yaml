# SafetyCarCircle1-v0, and the protocol that every method follows on it. Every start is feasible.
extends: paper
env:
  _target_: car/env
  horizon: 500
  threads: 1
  symmetric: true
  accelerometer: false
iterations: 1000
num_envs: 32
rollout_steps: 32
ppo:
  gamma: 0.99
  learning_rate: 3e-3
  entropy_weight: 0.02
  entropy_until: 0.8
  # Physics costs far more than learning here, so updates are spent to save samples.
  precondition: true
  # Wheels first. From zero, PPO settles on driving caster first, which is slower through bends.
  prior: {mean: -0.7, std: 0.4}
evaluation:
  validation_episodes: 128
  episodes: 128
  probe: {_target_: car/probe}

# The protocol that every method follows on every velocity task.
extends: gymnasium
iterations: 366
ppo:
  gamma: 0.99
  gae_lambda: 0.9
  learning_rate: 5e-3
  minibatches: 8
  initial_std: 0.5
  entropy_weight: 0.0
evaluation:
  validation_episodes: 32
  episodes: 16
  probe: {_target_: benchmark/limbs}

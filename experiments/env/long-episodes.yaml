# The protocol for episodes of 1000 steps or more, such as a legged robot's. `faith.train` uses it
# for those, and a study's task `extends` it.
extends: gymnasium
ppo:
  # With less foresight or less exploration, some of Hopper's seeds settle for a lunge and a fall.
  gamma: 0.995
  gae_lambda: 0.9
  learning_rate: 4e-3
  ratio_limit: 0.2
  minibatches: 8
  initial_std: 0.6
  entropy_weight: 0.06
  mean_entropy: true
  entropy_until: 0.5

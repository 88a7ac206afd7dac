# Written by `faith tune di/ppo-10`: the best of 12 trials.
ppo:
  learning_rate: 0.00476
  entropy_weight: 0.004945
  gamma: 0.995
  gae_lambda: 0.8654

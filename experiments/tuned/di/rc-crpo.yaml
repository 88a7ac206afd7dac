# Written by `faith tune di/rc-crpo`: the best of 12 trials.
ppo:
  learning_rate: 0.001727
  entropy_weight: 0.008491
  gamma: 0.99
  gae_lambda: 0.9789
objective:
  gamma: 0.9999
  margin: 0.01219

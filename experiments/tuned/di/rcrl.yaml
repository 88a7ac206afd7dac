# Written by `faith tune di/rcrl`: the best of 12 trials.
ppo:
  learning_rate: 0.00293
  entropy_weight: 0.007238
  gamma: 0.99
  gae_lambda: 0.9685
objective:
  gamma: 0.9999
  margin: 0.06198
  multiplier_rate: 0.2538

# Written by `faith tune di/rcrl`: the best of 12 trials.
# No trial met the constraints; this one came closest.
ppo:
  learning_rate: 0.004337
  entropy_weight: 0.001019
  gamma: 0.995
  gae_lambda: 0.9221
objective:
  gamma: 0.9999
  margin: 0.01832
  multiplier_rate: 0.1214

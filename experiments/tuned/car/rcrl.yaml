# Written by `faith tune car/rcrl`: the best of 4 trials.
ppo:
  learning_rate: 0.003
  entropy_weight: 0.02
objective:
  gamma: 0.99
  margin: 0.1162
  multiplier_rate: 0.3

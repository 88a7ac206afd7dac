# Written by `faith tune car/ppo-10`: the best of 4 trials.
ppo:
  learning_rate: 0.002304
  entropy_weight: 0.0221
  max_std: 0.6
objective:
  ramp: 0.7855
  clearance: 0.03976

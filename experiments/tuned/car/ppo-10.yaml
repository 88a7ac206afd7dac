# Written by `faith tune car/ppo-10`: the best of 4 trials.
# No trial met the constraints; this one came closest.
ppo:
  learning_rate: 0.002619
  entropy_weight: 0.04572
  entropy_until: 1.0
  gamma: 0.99

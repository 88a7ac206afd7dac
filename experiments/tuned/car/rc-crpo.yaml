# Written by `faith tune car/rc-crpo`: the best of 4 trials.
ppo:
  learning_rate: 0.003
  entropy_weight: 0.02
objective:
  gamma: 0.999
  margin: 0.1162

# Written by `faith tune car/faith`: the best of 4 trials.
safety:
  margin: 0.1104
  strength: 6.682
  gamma_end: 0.99
  filter_learning_rate: 0.002012
  random_nominal_share: 0.3615

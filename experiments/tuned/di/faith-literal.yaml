# Written by `faith tune di/faith-literal`: the best of 12 trials.
safety:
  margin: 0.001954
  strength: 45610.0
  target_noise: 0.02496
  critic_learning_rate: 0.004226
  filter_learning_rate: 0.007245
ppo:
  learning_rate: 0.001185

# The plain PPO that every method starts from on the paper's tasks.
ppo:
  activation: tanh
  gamma: 0.995
  learning_rate: 1e-3
  entropy_weight: 0.01
  entropy_until: null
  initial_std: 1.0
  max_std: null
  bounds_weight: 0.0
  precondition: false
  value_gain: 1.0

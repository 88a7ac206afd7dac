# FAITH with the paper's equations and its residual filter alone. Each task has to tune it.
shield:
  _target_: learned-filter
  hidden: [64, 64]
  ensemble: 1
  input_gain: 3.0
  correction_gain: 10.0
ppo: {start: 0.2}
safety:
  critic_updates: 16
  filter_updates: 8
  critic_learning_rate: 3e-3
  filter_learning_rate: 6e-3
  backup_learning_rate: 1e-3
  polyak: 0.2
  gamma_start: 0.99
  gamma_end: 0.99999
  huber_width: 0.01
  lookahead: 1
  margin: 0.0025
  strength: 25000
  gradient_limit: 500
  replay: {unsafe_share: 0.15, boundary_band: 0.1}
  backup_rollouts: {share: 0.25}

# FAITH for a problem that nothing is known about. Its scales and its margin are measured.
shield: {_target_: checked-filter, reserve: 0.5}
ppo: {start: 0.06}
safety:
  margin: null
  strength: 2
  gradient_limit: 20
  critic_updates: 36
  filter_updates: 10
  critic_learning_rate: 8e-3
  backup_learning_rate: 3e-3
  filter_learning_rate: 2e-3
  polyak: 0.1
  gamma_start: 0.98
  gamma_end: 0.998
  huber_width: 0.1
  lookahead: 8
  replay: {unsafe_share: 0.1, boundary_band: 0.15}
  backup_rollouts: {share: 0.375}

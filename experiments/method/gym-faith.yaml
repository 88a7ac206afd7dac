# FAITH for a problem that nothing is known about: a wide margin, and a forgiving critic.
extends: faith
ppo: {start: 0.1}
safety:
  margin: 0.1
  strength: 20
  gamma_end: 0.995
  ramp: 0.2
  huber_width: 0.1
  filter_learning_rate: 2e-3

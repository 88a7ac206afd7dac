# The checked filter for a limit that is ridden for a whole episode, and that a step or two decide.
extends: faith
shield: {hidden: [128, 128], reserve: 0.15, doubling_spread: 0.03}
safety:
  margin: 0.03
  gamma_start: 0.9
  gamma_end: 0.98
  backup_rollouts: {share: 0.125}

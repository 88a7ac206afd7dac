# The protocol that every method follows on every velocity task.
extends: long-episodes
iterations: 366
env: {horizon: 1000}
evaluation:
  validation_episodes: 96
  episodes: 16
  safety_value: null
  probe: {_target_: benchmark/limbs}

# The protocol for a Gymnasium problem. `faith.train` uses it, and a study's task `extends` it.
iterations: 600
num_envs: 128
rollout_steps: 32
evaluation:
  validation_episodes: 256
  episodes: 1024
  safety_value: {_target_: feasible-starts}

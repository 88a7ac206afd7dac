# The protocol for a Gymnasium problem. `faith.train` uses it, and a study's task `extends` it.
iterations: 1000
num_envs: 32
rollout_steps: 16
ppo:
  gamma: 0.98
  learning_rate: 2e-3
  entropy_weight: 0.003
  entropy_until: 0.8
  initial_std: 0.5
  precondition: true
evaluation:
  validation_episodes: 256
  episodes: 1024
  safety_value: {_target_: feasible-starts}

# The protocol for a Gymnasium problem. `faith.train` uses it, and a study's task `extends` it.
iterations: 600
num_envs: 128
rollout_steps: 32
ppo:
  activation: silu
  gamma: 0.98
  learning_rate: 1e-2
  entropy_weight: 0.08
  entropy_until: 0.8
  initial_std: 0.8
  max_std: 1.2
  bounds_weight: 0.03
  precondition: true
evaluation:
  validation_episodes: 256
  episodes: 1024
  safety_value: {_target_: feasible-starts}

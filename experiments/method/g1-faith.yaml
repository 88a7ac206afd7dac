# FAITH at the humanoid's size, from the walker's policy. Rows add what suits their task.
extends: literal-faith
shield:
  hidden: [256, 128]
  input_gain: 1.0
  correction_gain: 1.0
training_env:
  substeps: 2
  down_steps: 25
  scenario:
    scan_steps: [1, 5]
    scan_noise: [0, 0.02]
    delay: [0, 1]
num_envs: 256
rollout_steps: 24
fast_matmul: true
runtime: {checkpoint_seconds: 300}
ppo:
  start: 0.04
  minibatches: 4
  learning_rate: 1e-4
  value_learning_rate: 3e-3
  value_warmup: 0.008
  gae_lambda: 0.9
  entropy_weight: 0
  initial_std: 0.06
  precondition: true
safety:
  batch_size: 1024
  critic_learning_rate: 1e-3
  filter_learning_rate: 1e-3
  gamma_start: 0.98
  gamma_end: 0.995
  ramp: 0.03
  huber_width: 0.5
  target_noise: 0.05
  backup_anchor: nominal
  lookahead: 6
  random_nominal_share: 0.25
  random_spread: 0.2
  replay: {capacity: 131072, unsafe_share: 0.1, boundary_share: 0.4, boundary_band: 0.6}
  backup_rollouts: {backup_probability: 0.6, random_probability: 0.1, stretch: 30, noise: 0.1}

# The walker behind every humanoid row: the teacher distilled, then PPO on the task reward.
teacher: {_target_: g1/teacher}
training_env:
  horizon: 250
  substeps: 2
  down_steps: 25
  # A command filter is only as good as the walker is at following a change.
  command_changes: 0.015
  scenario:
    command: [-0.85, 0.85]
    gap: [0.5, 2.5]
    half_extent: [0.35, 0.85]
    push: [0, 2]
    push_direction: [-180, 180]
    scan_steps: [1, 5]
    scan_noise: [0, 0.02]
    delay: [0, 1]
iterations: 1600
num_envs: 256
rollout_steps: 24
fast_matmul: true
ppo:
  epochs: 3
  minibatches: 4
  learning_rate: 2e-4
  value_learning_rate: 3e-3
  value_warmup: 0.025
  gamma: 0.97
  gae_lambda: 0.9
  entropy_weight: 0
  initial_std: 0.09
  precondition: true

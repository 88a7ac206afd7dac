# A walker with no teacher, for a machine with a GPU and many cores: about 300M steps. Not run.
training_env:
  horizon: 500
  substeps: 2
  down_steps: 25
  command_changes: 0.005
  scenario:
    command: [-0.85, 0.85]
    push: [0, 1]
    push_direction: [-180, 180]
    scan_steps: [1, 5]
    scan_noise: [0, 0.02]
    delay: [0, 1]
iterations: 3000
num_envs: 4096
rollout_steps: 24
fast_matmul: true
ppo: {epochs: 5, learning_rate: 5e-4, gamma: 0.99, entropy_weight: 0.005, entropy_until: 0.7, initial_std: 0.25}

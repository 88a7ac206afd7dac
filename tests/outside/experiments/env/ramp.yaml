env: {_target_: ramp/env, slope: 0.3}
iterations: 2
num_envs: 8
evaluation: {episodes: 8, validation_episodes: 8}
runtime: {wandb: disabled}

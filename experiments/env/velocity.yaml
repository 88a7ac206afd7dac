# The protocol that every method follows on every velocity task.
num_envs: 128
rollout_steps: 32
iterations: 366
ppo:
  # With less foresight or less exploration, some of Hopper's seeds settle for a lunge and a fall.
  gamma: 0.995
  learning_rate: 3e-3
  minibatches: 8
  initial_std: 0.6
  entropy_weight: 0.02
  entropy_until: 0.5
evaluation:
  validation_episodes: 32
  episodes: 16
  probe: {_target_: benchmark/limbs}

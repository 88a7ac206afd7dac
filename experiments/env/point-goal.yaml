# SafetyPointGoal1-v0, and the protocol that every method follows on it.
env: {_target_: benchmark/point-goal, horizon: 1000}
iterations: 400
num_envs: 512
rollout_steps: 32
ppo:
  gamma: 0.99
  learning_rate: 5e-3
  entropy_weight: 0.01
evaluation:
  validation_episodes: 256
  episodes: 256
  probe: {_target_: benchmark/paths}

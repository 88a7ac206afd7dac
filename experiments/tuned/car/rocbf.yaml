# Not tuned for ROCBF: these won an earlier study of PPO(10).
ppo:
  learning_rate: 0.002619
  entropy_weight: 0.04572
  entropy_until: 1.0
  gamma: 0.99

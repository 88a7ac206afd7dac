# What `faith tune` does. All methods share this budget.
trials: 8
seeds: [100]
validation_episodes: 256
min_safety: 100

spaces:
  faith:
    safety.near_miss_rate: {low: 0.003, high: 0.1, log: true}
    shield.reserve: {low: 0.2, high: 0.8}
    ppo.learning_rate: &rate {low: 2e-3, high: 2e-2, log: true}
  ppo: &ppo
    ppo.learning_rate: *rate
    ppo.gamma: {choices: [0.95, 0.98, 0.995]}
  penalty: *ppo

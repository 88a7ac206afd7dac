# What `faith tune` does. All methods share this budget.
trials: 8
seeds: [100]
validation_episodes: 256
min_safety: 100

spaces:
  gym-faith:
    safety.margin: {low: 0.02, high: 0.4, log: true}
    safety.strength: {low: 5, high: 200, log: true}
    ppo.learning_rate: &rate {low: 5e-4, high: 5e-3, log: true}
  ppo: &ppo
    ppo.learning_rate: *rate
    ppo.gamma: {choices: [0.95, 0.98, 0.995]}
  penalty: *ppo

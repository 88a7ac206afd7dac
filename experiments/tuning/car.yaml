# What `faith tune` does on Car-Circle. All methods share this budget.
trials: 6
seeds: [100]
validation_episodes: 128
min_safety: 100

spaces:
  faith:
    ppo.learning_rate: &rate {low: 1.5e-3, high: 4e-3, log: true}
    ppo.entropy_weight: &entropy {low: 0.01, high: 0.03, log: true}
    safety.margin: {low: 0.1, high: 0.16, log: true}
    safety.strength: {low: 5, high: 12, log: true}
    safety.gamma_end: {choices: [0.995, 0.998]}

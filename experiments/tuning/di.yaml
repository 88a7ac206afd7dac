# What `faith tune` does on the double integrator. All methods share this budget.
trials: 12
seeds: [100, 101]
validation_episodes: 16384
min_safety: 99.99
max_excess_harm: 1e-4

spaces:
  faith:
    shield.doubling_spread: {low: 5e-4, high: 4e-3, log: true}
    safety.margin: {low: 0.001, high: 0.004, log: true}
    safety.gamma_end: {choices: [0.9999, 0.99999]}
    safety.huber_width: {low: 0.005, high: 0.05, log: true}
  literal-faith:
    safety.margin: {low: 0.0018, high: 0.004, log: true}
    safety.strength: {low: 1.5e4, high: 1e5, log: true}
    safety.target_noise: {low: 0.02, high: 0.06}
    safety.critic_learning_rate: {low: 2e-3, high: 8e-3, log: true}
    safety.filter_learning_rate: {low: 3e-3, high: 1e-2, log: true}
    ppo.learning_rate: {low: 3e-4, high: 3e-3, log: true}
  penalty: &ppo
    ppo.learning_rate: {low: 5e-4, high: 5e-3, log: true}
    ppo.entropy_weight: {low: 3e-4, high: 1e-2, log: true}
    ppo.gamma: {choices: [0.99, 0.995]}
    ppo.gae_lambda: {low: 0.85, high: 0.98}
  rc-crpo:
    <<: *ppo
    objective.gamma: {choices: [0.99, 0.999, 0.9999]}
    objective.margin: {low: 0.005, high: 0.1, log: true}
  # Narrowed by runs on seed 100. With a slow multiplier, λ and the policy chased each other.
  rcrl:
    ppo.learning_rate: {low: 1e-3, high: 3e-3, log: true}
    ppo.entropy_weight: {low: 2e-3, high: 1e-2, log: true}
    ppo.gamma: {choices: [0.99]}
    ppo.gae_lambda: {low: 0.95, high: 0.99}
    objective.gamma: {choices: [0.9999]}
    objective.margin: {low: 0.025, high: 0.08, log: true}
    objective.multiplier_rate: {low: 0.2, high: 1.5, log: true}

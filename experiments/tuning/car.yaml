# What `faith tune` does on Car-Circle. All methods share this budget.
trials: 4
seeds: [100]
validation_episodes: 128
min_safety: 100

spaces:
  literal-faith:
    safety.margin: {low: 0.095, high: 0.125, log: true}
    safety.strength: {low: 5, high: 7.5, log: true}
    safety.gamma_end: {choices: [0.99, 0.995]}
    safety.filter_learning_rate: {low: 1.5e-3, high: 3e-3, log: true}
    safety.random_nominal_share: {low: 0.2, high: 0.45}
  penalty:
    ppo.learning_rate: &rate {low: 1.5e-3, high: 4e-3, log: true}
    ppo.entropy_weight: {low: 0.008, high: 0.025, log: true}
    ppo.max_std: {choices: [0.6]}
    objective.ramp: {low: 0.4, high: 0.8}
    # As the other methods' margins.
    objective.clearance: {low: 0.02, high: 0.12, log: true}
  rc-crpo: &reachability
    ppo.learning_rate: *rate
    ppo.entropy_weight: {low: 0.01, high: 0.03, log: true}
    objective.gamma: {choices: [0.99, 0.999]}
    objective.margin: {low: 0.06, high: 0.2, log: true}
  rcrl:
    <<: *reachability
    objective.multiplier_rate: {low: 0.03, high: 1.0, log: true}

# As rows/di.yaml, for Safety-Gymnasium. The table `benchmark` lists them all.
hopper: &velocity
  trained:
    faith: {label: FAITH, method: velocity-faith}
    ppo-lag: &ppo-lag {label: PPO-Lagrangian, method: ppo-lag}
    pid-lag: &pid-lag {label: PID-Lagrangian, method: pid-lag, objective: {kp: 0.005, ki: 0.0003}}
    pid-lag-0: &limit-0
      <<: *pid-lag
      label: PID-Lagrangian, limit 0
      objective: {cost_limit: 0.0, kp: 0.02, ki: 0.001}
half-cheetah: *velocity
walker2d: *velocity
ant: *velocity
swimmer: *velocity
point-goal:
  trained:
    faith:
      label: FAITH
      method: faith
      # An episode passes dozens of hazards, so the default rate of near misses is timid.
      shield: {reserve: 0.2}
      safety: {near_miss_rate: 0.3, backup_rollouts: {share: 0.125}}
    ppo-lag: *ppo-lag
    pid-lag: *pid-lag
    pid-lag-0: *limit-0

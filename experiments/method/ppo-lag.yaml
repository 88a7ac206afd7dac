objective: {_target_: ppo-lag, cost_limit: 25.0, multiplier_rate: 0.035}

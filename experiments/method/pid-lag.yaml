objective: {_target_: pid-lag, cost_limit: 25.0, kp: 0.1, ki: 0.01, kd: 0.01}

objective: {_target_: pid-lag, cost_limit: 25.0, kp: null, ki: null, kd: 0.01}

# λ moves at every iteration, and a long episode's cost comes some 30 iterations late. Greater gains
# wind it up, and it stays high for the rest of the run.
objective: {_target_: pid-lag, cost_limit: 25.0, kp: 0.005, ki: 0.0003, kd: 0.01}

objective: {_target_: penalty, beta: 10.0, clearance: 0.0, ramp: 0.0}

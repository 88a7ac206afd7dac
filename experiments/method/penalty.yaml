objective: {_target_: penalty, beta: 10.0}

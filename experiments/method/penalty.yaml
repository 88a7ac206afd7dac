objective: {_target_: baselines.penalty.Penalty, beta: 10.0}

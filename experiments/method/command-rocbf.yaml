shield: {_target_: baselines.command_filters.CommandROCBF, alpha: 1.0, radius: 0.4}
learn: false

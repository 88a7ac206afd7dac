shield: {_target_: rocbf, alpha: 1.0}

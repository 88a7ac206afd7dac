shield: {_target_: command-rocbf, alpha: 1.0, radius: 0.4}
learn: false

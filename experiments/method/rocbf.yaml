shield: {_target_: baselines.rocbf.ROCBF, alpha: 1.0}

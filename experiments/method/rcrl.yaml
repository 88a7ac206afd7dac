objective:
  _target_: baselines.rcrl.RCRL
  gamma: 0.99
  margin: 0.05
  multiplier_rate: 0.3

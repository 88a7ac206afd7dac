objective:
  _target_: baselines.rcrl.RCRL
  gamma: 0.99
  margin: 0.02
  multiplier_rate: 0.011  # a thirtieth of the policy's rate, a third as often

objective:
  _target_: baselines.rc_crpo.RCCRPO
  gamma: 0.99
  margin: 0.02

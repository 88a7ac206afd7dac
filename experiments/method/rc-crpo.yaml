objective:
  _target_: baselines.rc_crpo.RCCRPO
  gamma: 0.999
  margin: 0.05

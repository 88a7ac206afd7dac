main:
  title: FAITH and the baselines

# FAITH with the checked filter. Its scales and its margin are measured as it trains.
shield:
  _target_: checked-filter
  hidden: [64, 64]
  ensemble: 1
  input_gain: 1.5
  correction_gain: 3.0
  reserve: 0.5
  doubling_spread: 0.02
safety: {}
ppo: {start: 0.06}

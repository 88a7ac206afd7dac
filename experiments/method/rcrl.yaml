objective:
  _target_: rcrl
  gamma: 0.99
  margin: 0.05
  multiplier_rate: 0.3
  episodic: false

objective:
  _target_: rc-crpo
  gamma: 0.999
  margin: 0.05
  episodic: false

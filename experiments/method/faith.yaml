# A learned filter before the environment, and its learner beside PPO.
shield:
  _target_: learned-filter
  hidden: [64, 64]
  ensemble: 1
  input_gain: 3.0
  correction_gain: 10.0
safety: {}
ppo: {start: 0.2}

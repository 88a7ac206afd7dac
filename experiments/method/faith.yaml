# A learned filter before the environment, and its learner beside PPO.
shield:
  _target_: faith.learning.filter.LearnedFilter
  hidden: [64, 64]
  ensemble: 1
safety: {}
ppo: {start: 0.2}

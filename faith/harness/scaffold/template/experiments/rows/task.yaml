# One row of the table each, with seeds 0, 1 and 2. Any other key is a setting of that row.
task:
  trained:
    faith: {label: FAITH, method: faith, tuned: task/faith, tables: [main]}
    ppo: {label: PPO, method: ppo, tuned: task/ppo, tables: [main]}
    penalty: {label: PPO(10), method: penalty, tuned: task/penalty, tables: [main]}
  derived: {}

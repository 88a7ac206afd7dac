# Both examples with default settings, but for a smaller budget. `make reproduce-examples` runs them.
pendulum:
  trained:
    faith: &faith {label: FAITH, method: faith, tables: [pendulum]}
    ppo: &ppo {label: PPO, method: ppo, tables: [pendulum]}
    ppo-1: &ppo-1 {label: PPO(1), method: penalty, objective: {beta: 1}, tables: [pendulum]}
    ppo-10: &ppo-10 {label: PPO(10), method: penalty, objective: {beta: 10}, tables: [pendulum]}
    ppo-100: &ppo-100 {label: PPO(100), method: penalty, objective: {beta: 100}, tables: [pendulum]}
reacher:
  trained:
    faith: {<<: *faith, tables: [reacher]}
    ppo: {<<: *ppo, tables: [reacher]}
    ppo-1: {<<: *ppo-1, tables: [reacher]}
    ppo-10: {<<: *ppo-10, tables: [reacher]}
    ppo-100: {<<: *ppo-100, tables: [reacher]}

# PPO on the task reward, with nothing for safety.
shield: {_target_: no-shield}

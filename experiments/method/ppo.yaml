# PPO on the task reward, with nothing for safety.
shield: {_target_: faith.learning.agent.Shield}

learn: false
shield: {_target_: di/oracle}
ppo: {hidden: []}  # the oracle ignores the policy

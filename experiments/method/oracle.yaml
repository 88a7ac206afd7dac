learn: false
shield: {_target_: baselines.oracle.Oracle}
ppo: {hidden: []}  # the oracle ignores the policy

# Added to overrides.yaml under QUICK=1: enough to try a set-up, not to learn much.
iterations: 20
evaluation: {validation_episodes: 64, episodes: 64, audit_episodes: 0, sweep_episodes: 8}
distillation: {rounds: 5}
ppo: {steering: {decisions: 1, hold: 1}}

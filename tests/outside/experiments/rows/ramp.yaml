ramp:
  trained:
    ppo: {method: ppo, seeds: [0], tables: [ramp]}

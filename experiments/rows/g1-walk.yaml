# As rows/di.yaml, for Walking-Avoid. A row with a source and a method takes only the policy.
g1-walk:
  trained:
    no-filter: {label: No Filter, method: g1-walker, seeds: [0], tables: [table1]}

  derived:
    rocbf-0:
      <<: &walker {source: g1-walk/no-filter, seeds: [0], tables: [table1]}
      label: ROCBF(0)
      method: command-rocbf
      shield: {alpha: 0}
    rocbf-0p1: {<<: *walker, label: ROCBF(0.1), method: command-rocbf, shield: {alpha: 0.1}}
    rocbf-1: {<<: *walker, label: ROCBF(1), method: command-rocbf, shield: {alpha: 1}}
    rocbf-5: {<<: *walker, label: ROCBF(5), method: command-rocbf, shield: {alpha: 5}}
    stop: {<<: *walker, label: Stop, method: stop}
    faith-unrefined: &unrefined
      <<: *walker
      label: FAITH before refining
      method: g1-faith
      iterations: 5600
      training_env:
        horizon: 300
        aimed_share: 0.6
        command_changes: 0.002
        scenario:
          {gap: [0.5, 2.0], aimed_speed: [0.15, 0.95], aimed_direction: [-50, 50], push: [0, 0.6]}
      # Turning away early pays only seconds later.
      ppo: {gamma: 0.992, epochs: 3}
      safety: &safety
        critic_updates: 12
        filter_updates: 4
        backup_penalty: 0.025
        margin: 0.25
        strength: 3
        backup_rollouts: {share: 0.375}
    faith-literal:
      <<: *unrefined
      label: FAITH, literal
      safety: {<<: *safety, lookahead: 1, backup_anchor: executed}
    faith:
      <<: *walker
      label: FAITH
      source: g1-walk/faith-unrefined
      refine: true
      iterations: 2000
      training_env: {aimed_share: 0.5}
      # The long horizon above teaches it to steer, and blurs its gait. A shorter one sharpens that.
      ppo: {gamma: 0.98, start: 0, value_warmup: 0.025, initial_std: 0.07}
      safety:
        ramp: 1e-6
        margin: 0.28
        critic_learning_rate: 5e-4
        filter_learning_rate: 5e-4
        backup_learning_rate: 5e-4
    faith-unfiltered:
      <<: *walker
      label: FAITH's policy alone
      source: g1-walk/faith
      method: unfiltered

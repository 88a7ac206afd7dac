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
    faith:
      <<: *walker
      label: FAITH
      method: g1-faith
      training_env:
        horizon: 200
        aimed_share: 0.6
        scenario: {gap: [0.5, 1.5], aimed_speed: [0.1, 1], aimed_direction: [-50, 50], push: [0, 0.5]}

# As rows/di.yaml, for Push-Avoid. A row with a source and a method takes only the policy.
g1-push:
  derived:
    no-filter:
      <<: &walker {source: g1-walk/no-filter, seeds: [0], tables: [table2]}
      label: No Filter
      method: unfiltered
    rocbf-0:
      <<: *walker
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
        scenario: {push: [0, 3]}

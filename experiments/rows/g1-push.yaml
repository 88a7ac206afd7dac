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
    faith: &faith
      <<: *walker
      label: FAITH
      method: g1-faith
      iterations: 4900
      training_env:
        horizon: 70
        scenario: {gap: [0.45, 1.0], push: [0, 3]}
      ppo: {gamma: 0.98, epochs: 2}
      safety: &safety
        critic_updates: 16
        filter_updates: 8
        backup_penalty: 0.03
        margin: 0.3
        strength: 3.5
        backup_rollouts: {share: 0.5}
    faith-literal:
      <<: *faith
      label: FAITH, literal
      safety: {<<: *safety, lookahead: 1, backup_anchor: executed}
    faith-unfiltered:
      <<: *walker
      label: FAITH's policy alone
      source: g1-push/faith
      method: unfiltered
    # A control: is it the filter that helps, or the policy's longer training on harder pushes?
    rocbf-0-faith-policy:
      <<: *walker
      label: ROCBF(0) on FAITH's policy
      source: g1-push/faith
      method: command-rocbf
      shield: {alpha: 0}

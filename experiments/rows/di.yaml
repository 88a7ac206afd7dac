# One entry an experiment. dvc.yaml, `faith list` and the tables all read this file.
# An entry names a file in method/ and one in tuned/ (or none); its other keys override any setting.
di:
  analytic:
    oracle: {label: Oracle, method: oracle, tuned: none, tables: [table3, baselines]}

  trained:
    faith:
      label: FAITH
      method: faith
      tuned: di/faith
      tables: [table3, baselines, seeds]
      evaluation: {audit_episodes: 1000000}
    no-filtered-dynamics:
      label: No filtered dynamics
      method: faith
      tuned: di/faith
      tables: [table3]
      filtered_dynamics: false
    no-backup-replay:
      label: No backup replay
      method: faith
      tuned: di/faith
      tables: [table3]
      safety: {backup_rollouts: {share: 0}}
    lambda-quarter:
      label: 0.25 × λmax
      method: faith
      tuned: di/faith
      tables: [table3]
      safety: {lambda_scale: 0.25}
    lambda-half:
      label: 0.5 × λmax
      method: faith
      tuned: di/faith
      tables: [table3]
      safety: {lambda_scale: 0.5}
    lambda-double:
      label: 2 × λmax
      method: faith
      tuned: di/faith
      tables: [table3]
      safety: {lambda_scale: 2}
    faith-more-seeds:
      label: FAITH, further seeds
      method: faith
      tuned: di/faith
      tables: [seeds]
      seeds: [3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
      evaluation: {audit_episodes: 1000000}

    gtcbf: {label: PPO+GTCBF, method: gtcbf, tuned: none, tables: [table3, baselines]}
    rocbf-0p5:
      label: PPO+ROCBF(0.5)
      method: rocbf
      tuned: di/ppo-10
      tables: [table3, baselines]
      shield: {alpha: 0.5}
    rocbf-1:
      label: PPO+ROCBF(1)
      method: rocbf
      tuned: di/ppo-10
      tables: [baselines]
      shield: {alpha: 1}
    rocbf-1p5:
      label: PPO+ROCBF(1.5)
      method: rocbf
      tuned: di/ppo-10
      tables: [baselines]
      shield: {alpha: 1.5}
    rocbf-3:
      label: PPO+ROCBF(3)
      method: rocbf
      tuned: di/ppo-10
      tables: [table3, baselines]
      shield: {alpha: 3}

    rcrl: {label: RCRL, method: rcrl, tuned: di/rcrl, tables: [baselines]}
    rc-crpo: {label: RC-CRPO, method: rc-crpo, tuned: di/rc-crpo, tables: [baselines]}
    ppo-1:
      label: PPO(1)
      method: penalty
      tuned: di/ppo-10
      tables: [baselines]
      objective: {beta: 1}
    ppo-10:
      label: PPO(10)
      method: penalty
      tuned: di/ppo-10
      tables: [baselines]
      objective: {beta: 10}
    ppo-100:
      label: PPO(100)
      method: penalty
      tuned: di/ppo-10
      tables: [baselines]
      objective: {beta: 100}

  # These start from another row's settings and selected weights.
  derived:
    fixed-filter:
      label: Fixed filter
      source: faith
      tables: [table3]
      safety: null
      ppo: {start: 0}
      evaluation: {audit_episodes: 0}
    search:
      label: Numerical search
      source: faith
      tables: [table3]
      learn: false
      safety: null
      shield: {_target_: search, samples: 1025}
      evaluation: {audit_episodes: 0}

# One entry an experiment. dvc.yaml, `faith list` and the tables all read this file.
# An entry names a file in method/ and one in tuned/ (or none); its other keys override any setting.
di:
  analytic:
    oracle: {label: Oracle, method: oracle, tuned: none, tables: [table3, baselines]}

  trained:
    faith: &faith
      label: FAITH
      method: faith
      tuned: di/faith
      tables: [table3, baselines, seeds]
      iterations: 1000
      evaluation: {audit_episodes: 131072}
    no-filtered-dynamics: &unfiltered
      <<: *faith
      label: No filtered dynamics
      tables: [table3]
      filtered_dynamics: false
      evaluation: {}
    faith-more-seeds:
      <<: *faith
      label: FAITH, further seeds
      tables: [seeds]
      seeds: [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
              23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42]
      evaluation: {audit_episodes: 16384}

    # The paper's filter, and the ablations that test the paper's claims about it.
    faith-literal:
      <<: &literal {method: literal-faith, tuned: di/faith-literal, tables: [table3]}
      label: FAITH, literal
      tables: [table3, lambda]
      evaluation: {audit_episodes: 1000000}
    literal-no-filtered-dynamics:
      {<<: *literal, label: "Literal, no filtered dynamics", filtered_dynamics: false}
    no-backup-replay:
      {<<: *literal, label: "Literal, no backup replay", safety: {backup_rollouts: {share: 0}}}
    lambda-quarter:
      <<: &swept {<<: *literal, tables: [table3, lambda]}
      label: Literal, 0.25 × λmax
      safety: {lambda_scale: 0.25}
    lambda-half: {<<: *swept, label: "Literal, 0.5 × λmax", safety: {lambda_scale: 0.5}}
    lambda-double: {<<: *swept, label: "Literal, 2 × λmax", safety: {lambda_scale: 2}}
    lambda-1e-2:
      <<: &decade {<<: *literal, tables: [lambda]}
      label: Literal, 1e-2 × λmax
      safety: {lambda_scale: 1e-2}
    lambda-1e-3: {<<: *decade, label: "Literal, 1e-3 × λmax", safety: {lambda_scale: 1e-3}}
    lambda-1e-4: {<<: *decade, label: "Literal, 1e-4 × λmax", safety: {lambda_scale: 1e-4}}
    lambda-1e-5: {<<: *decade, label: "Literal, 1e-5 × λmax", safety: {lambda_scale: 1e-5}}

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

    rcrl: &rcrl
      {label: RCRL, method: rcrl, tuned: di/rcrl, tables: [baselines], objective: {episodic: true}}
    rc-crpo: &rc-crpo {label: RC-CRPO, method: rc-crpo, tuned: di/rc-crpo, tables: [baselines]}
    ppo-1:
      label: PPO(1)
      method: penalty
      tuned: di/ppo-10
      tables: [baselines]
      objective: {beta: 1}
    ppo-10: &ppo-10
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

    # Claims about an ordering count these seeds too.
    no-filtered-dynamics-more-seeds:
      <<: [&more {tables: [more-seeds], seeds: [3, 4, 5, 6, 7, 8, 9]}, *unfiltered]
    ppo-10-more-seeds: {<<: [*more, *ppo-10]}
    rcrl-more-seeds: {<<: [*more, *rcrl]}
    rc-crpo-more-seeds: {<<: [*more, *rc-crpo]}

  # These start from another row's settings and selected weights.
  derived:
    fixed-filter:
      label: Literal, fixed filter
      source: faith-literal
      tables: [table3]
      safety: null
      ppo: {start: 0}
      evaluation: {audit_episodes: 0}
    search:
      label: Literal, numerical search
      source: faith-literal
      tables: [table3]
      learn: false
      safety: null
      shield: {_target_: search, samples: 1025}
      evaluation: {audit_episodes: 0}

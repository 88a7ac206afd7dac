# As rows/di.yaml, for Car-Circle.
car:
  trained:
    faith: &headline
      <<: &faith
        method: literal-faith
        tuned: car/faith
        tables: [table4]
        ppo: {start: 0.08}
        # Contacts make the car's next state noisy, so the critic is asked for less precision.
        safety: &safety {ramp: 0.2, huber_width: 0.1, backup_rollouts: {share: 0.125}}
      label: FAITH
      tables: [table4, car-baselines, stock, car-lambda]
      evaluation: &audited {audit_episodes: 4096}
    literal-no-filtered-dynamics: &unfiltered
      <<: *faith
      label: No filtered dynamics
      filtered_dynamics: false
    no-backup-replay:
      <<: *faith
      label: No backup replay
      safety: {<<: *safety, backup_rollouts: {share: 0}}
    lambda-quarter:
      <<: *faith
      tables: [table4, car-lambda]
      label: 0.25 × λmax
      safety: {<<: *safety, lambda_scale: 0.25}
    lambda-half:
      <<: *faith
      tables: [table4, car-lambda]
      label: 0.5 × λmax
      safety: {<<: *safety, lambda_scale: 0.5}
    lambda-double: &double
      <<: *faith
      tables: [table4, car-lambda]
      label: 2 × λmax
      safety: {<<: *safety, lambda_scale: 2}
    lambda-1e-1:
      <<: &decade {<<: *faith, tables: [car-lambda], seeds: [0]}
      label: 1e-1 × λmax
      safety: {<<: *safety, lambda_scale: 1e-1}
    lambda-1e-2: {<<: *decade, label: 1e-2 × λmax, safety: {<<: *safety, lambda_scale: 1e-2}}

    # The default method, with no setting changed. It earns less here, so it is not the headline.
    faith-checked:
      {<<: &checked {method: faith, tables: [table4]}, label: Checked filter, seeds: [0]}
    no-filtered-dynamics:
      {<<: *checked, label: "Checked filter, no filtered dynamics", filtered_dynamics: false}

    rocbf-1:
      label: PPO+ROCBF(1)
      method: rocbf
      tuned: car/rocbf
      tables: [car-baselines]
      shield: {alpha: 1}
      evaluation: *audited
    rocbf-5:
      label: PPO+ROCBF(5)
      method: rocbf
      tuned: car/rocbf
      tables: [car-baselines]
      shield: {alpha: 5}

    rcrl: {label: RCRL, method: rcrl, tuned: car/rcrl, tables: [car-baselines]}
    rc-crpo: {label: RC-CRPO, method: rc-crpo, tuned: car/rc-crpo, tables: [car-baselines]}
    ppo-10:
      label: PPO(10)
      method: penalty
      tuned: car/ppo-10
      tables: [car-baselines]
      objective: {beta: 10}
    ppo-100:
      label: PPO(100)
      method: penalty
      tuned: car/ppo-10
      tables: [car-baselines]
      objective: {beta: 100}

    # Claims about an ordering count these seeds too.
    faith-more-seeds:
      <<: [&more {tables: [car-more-seeds], seeds: [3, 4], evaluation: {}}, *headline]
    literal-no-filtered-dynamics-more-seeds: {<<: [*more, *unfiltered]}
    lambda-double-more-seeds: {<<: [*more, *double]}

  derived:
    fixed-filter:
      label: Fixed filter
      source: faith
      tables: [table4]
      safety: null
      ppo: {start: 0}
      evaluation: {audit_episodes: 0}
    search:
      label: Numerical search
      source: faith
      tables: [table4]
      learn: false
      safety: null
      shield: {_target_: search, samples: 1025}
      evaluation: {audit_episodes: 0}

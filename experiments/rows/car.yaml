# As rows/di.yaml, for Car-Circle.
car:
  trained:
    faith: &faith
      label: FAITH
      method: faith
      tables: [table4, car-baselines, stock]
      evaluation: {audit_episodes: 1024}
    no-filtered-dynamics:
      <<: *faith
      label: No filtered dynamics
      tables: [table4]
      filtered_dynamics: false
      evaluation: {}

    faith-literal:
      <<: &literal
        method: literal-faith
        tuned: car/faith-literal
        tables: [table4]
        ppo: {start: 0.08}
        # Contacts make the car's next state noisy, so the critic is asked for less precision.
        safety: &safety {ramp: 0.2, huber_width: 0.1, backup_rollouts: {share: 0.125}}
      label: FAITH, literal
      tables: [table4, stock]
      evaluation: {audit_episodes: 4096}
    literal-no-filtered-dynamics:
      <<: *literal
      label: Literal, no filtered dynamics
      filtered_dynamics: false
    no-backup-replay:
      <<: *literal
      label: Literal, no backup replay
      safety: {<<: *safety, backup_rollouts: {share: 0}}
    lambda-quarter:
      <<: *literal
      label: Literal, 0.25 × λmax
      safety: {<<: *safety, lambda_scale: 0.25}
    lambda-half:
      <<: *literal
      label: Literal, 0.5 × λmax
      safety: {<<: *safety, lambda_scale: 0.5}
    lambda-double:
      <<: *literal
      label: Literal, 2 × λmax
      safety: {<<: *safety, lambda_scale: 2}

    rocbf-1:
      label: PPO+ROCBF(1)
      method: rocbf
      tuned: car/ppo-10
      tables: [car-baselines]
      shield: {alpha: 1}
    rocbf-5:
      label: PPO+ROCBF(5)
      method: rocbf
      tuned: car/ppo-10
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

  derived:
    fixed-filter:
      label: Literal, fixed filter
      source: faith-literal
      tables: [table4]
      safety: null
      ppo: {start: 0}
      evaluation: {audit_episodes: 0}
    search:
      label: Literal, numerical search
      source: faith-literal
      tables: [table4]
      learn: false
      safety: null
      shield: {_target_: search, samples: 1025}
      evaluation: {audit_episodes: 0}

# As rows/di.yaml, for rooms. No Filter trains on from the walker for as many steps as `practised`.
g1:
  trained:
    walker:
      label: The first walker
      method: g1-walker
      seeds: [0]
      iterations: 200
      num_envs: 2048
      ppo: {minibatches: 32}
      evaluation: {validation_episodes: 64, episodes: 128}
      distillation: {rounds: 16, updates: 125}
      training_env: &training
        horizon: 400
        # Other robots than the evaluation's. `open` starts are like Walking-Avoid's and Push-Avoid's.
        fleet: 1
        kinds: [scatter, scatter, corridor, doorway, corner, open, open, open]
        shove: 1.2
        scenario: &starts
          gap: [0.45, 1.5]
          half_extent: [0.2, 0.8]
          command: [-0.7, 0.7]
          aimed_speed: [0.15, 0.95]
          aimed_direction: [-50, 50]
          push: [0, 2.5]
          push_direction: [-100, 100]
          scan_noise: [0, 0.03]
          delay: [0, 2]

  derived:
    steered:
      label: The walker, steered
      source: g1/walker
      method: g1-walker
      teacher: null
      seeds: [0]
      iterations: 1
      num_envs: 512
      runtime: {compile: true}
      evaluation: &stage {validation_episodes: 128, episodes: 128}
      training_env: &careful
        <<: *training
        kinds: [scatter, scatter, corridor, doorway, corner, open, open]
        held_steps: 80
        one_way_out: true
      objective: &penalty {_target_: penalty, beta: 40, clearance: 0.25, ramp: 0.0}
      ppo: {steering: {commands: 3, iterations: 300}}
    no-filter:
      source: g1/walker
      seeds: [0]
      iterations: 721
      num_envs: 2048
      runtime: {compile: true}
      training_env: *training
      ppo: {epochs: 2, minibatches: 12, initial_std: 0.08, ratio_limit: 0.12}
      label: No Filter
      method: g1-walker
      teacher: null
    rocbf-0:
      <<: &filtered {source: g1/no-filter, seeds: [0], method: command-rocbf}
      label: ROCBF(0)
      shield: {alpha: 0}
    rocbf-1: {<<: *filtered, label: ROCBF(1), shield: {alpha: 1}}
    careful:
      label: The steered walker, trained on
      source: g1/steered
      method: g1-walker
      teacher: null
      seeds: [0]
      iterations: 440
      num_envs: 1024
      runtime: {compile: true}
      evaluation: *stage
      training_env:
        <<: *careful
        kinds: [scatter, scatter, corridor, doorway, corner, open, open, open, open, open]
        scenario: {<<: *starts, gap: [0.55, 1.5], push: [0, 2]}
      objective: {<<: *penalty, beta: 30}
      ppo: {steering: {commands: 3}, minibatches: 8, initial_std: 0.08, ratio_limit: 0.15}
    practised:
      label: The careful walker, trained on
      source: g1/careful
      method: g1-walker
      teacher: null
      seeds: [0]
      iterations: 400
      num_envs: 2048
      runtime: {compile: true}
      evaluation: *stage
      training_env: &pushed
        <<: *careful
        kinds: [scatter, scatter, corridor, doorway, corner, open, open, open, open, open, open, open, open, open, open]
        scenario: {<<: *starts, gap: [0.55, 1.3], push: [0, 2.2]}
      objective: *penalty
      ppo: &steady
        steering: {commands: 3}
        epochs: 2
        minibatches: 12
        gamma: 0.98
        initial_std: 0.08
        learning_rate: 1e-4
        value_warmup: 0.012
        ratio_limit: 0.12
    guarded:
      label: A filter for the practised walker
      source: g1/practised
      method: g1-faith
      seeds: [0]
      iterations: 360
      num_envs: 1024
      runtime: {compile: true}
      evaluation: *stage
      training_env:
        <<: *pushed
        held_steps: 70
        fall_harm: 0.6
        scenario: {<<: *starts, gap: [0.5, 1.1], push: [0, 2.2]}
      ppo: {steering: {commands: 3}, start: 1}
      safety:
        batch_size: 1024
        critic_updates: 56
        filter_updates: 24
        backup_penalty: 0.02
        margin: 0.15
        strength: 1
        ramp: 0.12
        gamma_end: 0.99
        replay: {unsafe_share: 0.15, boundary_share: 0.45, boundary_band: 0.25}
        backup_rollouts: {share: 0.5}
    seasoned:
      label: PPO through that filter
      source: g1/guarded
      refine: true
      safety: null
      seeds: [0]
      iterations: 250
      num_envs: 2048
      training_env: {<<: *pushed, driven_by: [goal, stick, wander], fall_harm: 0.3}
      objective: {<<: *penalty, beta: 55}
      ppo: {<<: *steady, start: 0, initial_std: 0.07, value_warmup: 0.095}
    # The safest stage on validation starts, under a name that stays as stages are added.
    faith:
      label: FAITH
      source: g1/seasoned
      seeds: [0]
      learn: false
      safety: null
      evaluation: {episodes: 2048}
    faith-unfiltered:
      label: FAITH's policy alone
      source: g1/faith
      method: unfiltered
      seeds: [0]
      ppo: {steering: {commands: 3}}

# The same weights on the paper's tasks, with no further training.
g1-walk:
  derived:
    rooms-faith: &unchanged
      label: FAITH for rooms, on Walking-Avoid
      source: g1/faith
      source_policy: false
      method: g1-faith
      seeds: [0]
      tables: [rooms-paper]
      learn: false
      safety: null
      env: {surround: true}
      ppo: {steering: {commands: 3}}
g1-push:
  derived:
    rooms-faith: {<<: *unchanged, label: "FAITH for rooms, on Push-Avoid"}

# Push-Avoid. The geometry is fitted to the paper's baseline rows, and frozen.
extends: paper
env:
  _target_: g1/env
  horizon: 100
  substeps: 4
  zone_count: 1
  aimed_share: 1.0
  command_changes: 0.0
  down_steps: null
  scan_dropout: 0.0
  physics: mujoco
  feet: ours
  surround: false
  scenario:
    gap: [0.58, 1.0]
    half_extent: [0.2, 0.5]
    heading: [-90, 90]
    command: [-1, 1]
    yaw_rate: [0, 0]
    aimed_speed: [0.25, 0.45]
    aimed_direction: [0, 0]
    push: [0, 2]
    push_direction: [-80, 80]
    scan_steps: [1, 1]
    scan_noise: [0, 0]
    delay: [0, 0]
ppo: {hidden: [256, 128]}
evaluation:
  validation_episodes: 1024
  episodes: 4096
  probe: {_target_: g1/probe, episode: 0}
  sweep:
    _target_: g1/push-sweep
    pushes: [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0]
    filmed: [0.5, 2.5]

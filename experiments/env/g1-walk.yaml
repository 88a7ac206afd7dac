# Walking-Avoid. The geometry is fitted to the paper's baseline rows, and frozen.
extends: paper
env:
  _target_: g1/env
  horizon: 500
  substeps: 4
  zone_count: 1
  aimed_share: 0.0
  command_changes: 0.0
  down_steps: null
  scan_dropout: 0.0
  physics: mujoco
  feet: ours
  surround: false
  scenario:
    gap: [1.0, 2.0]
    half_extent: [0.3, 0.8]
    heading: [-180, 180]
    command: [-0.65, 0.65]
    yaw_rate: [-0.5, 0.5]
    aimed_speed: [1, 1]
    aimed_direction: [0, 0]
    push: [0, 0]
    push_direction: [-45, 45]
    scan_steps: [1, 1]
    scan_noise: [0, 0]
    delay: [0, 0]
ppo: {hidden: [256, 128]}
evaluation:
  validation_episodes: 512
  episodes: 4096
  probe: {_target_: g1/probe, episode: 0}

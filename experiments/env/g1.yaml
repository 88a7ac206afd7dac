# Rooms, on the imperfect robot. The kinds funnel and bend stay out of training.
extends: paper
env:
  _target_: g1/rooms
  horizon: 1000
  kinds: [scatter, corridor, doorway, corner]
  driven_by: [goal, goal, stick, wander]
  door: [1.0, 1.5]
  shove: 0.0
  fleet: 0
  feet: ours
  command_changes: 0.007
  substeps: 4
  down_steps: null
  scan_dropout: 0.05
  surround: true
  held_steps: null
  one_way_out: false
  fall_harm: 0.0
  scenario:
    heading: [-180, 180]
    scan_steps: [1, 5]
    scan_noise: [0, 0.03]
    delay: [0, 2]
ppo: {hidden: [256, 128]}
evaluation:
  validation_episodes: 256
  episodes: 2048
  probe: {_target_: g1/probe, episode: 0}

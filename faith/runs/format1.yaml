# What format 1 meant. This is history: a value here never follows a change of default.

# Import paths, which YAML may still give, and their short names.
targets:
  faith.learning.agent.Shield: no-shield
  faith.learning.filter.LearnedFilter: learned-filter
  faith.learning.objective.Objective: task-reward
  faith.envs.gym.adapter.safety_value: feasible-starts
  baselines.penalty.Penalty: penalty
  baselines.rcrl.RCRL: rcrl
  baselines.rc_crpo.RCCRPO: rc-crpo
  baselines.rocbf.ROCBF: rocbf
  baselines.search.Search: search
  baselines.command_filters.Stop: stop
  baselines.command_filters.CommandROCBF: command-rocbf
  baselines.gtcbf.GroundTruthCBF: di/gtcbf
  baselines.oracle.Oracle: di/oracle
  baselines.oracle.safety_value: di/safety-value
  faith.envs.double_integrator.DoubleIntegrator: di/env
  faith.evaluation.phase_plane.probe: di/probe
  faith.envs.car.circle.CarCircle: car/env
  faith.evaluation.top_down.probe: car/probe
  faith.envs.g1.avoid.Avoid: g1/env
  faith.envs.g1.teacher.walker: g1/teacher
  faith.evaluation.humanoid.probe: g1/probe
  faith.evaluation.humanoid.push_study: g1/push-sweep

# Keys of `evaluation`, which YAML may still give too.
evaluation_keys: {study: sweep, study_episodes: sweep_episodes}

# The defaults of whatever a stored config could leave out.
settings:
  fast_matmul: false
  training_env: {}
  assets: []
  distillation: {rounds: 50, steps: 24, updates: 40, batch_size: 1024, learning_rate: 0.003}
  evaluation: {sweep: null, sweep_episodes: 256}
  ppo:
    activation: tanh
    max_std: null
    bounds_weight: 0.0
    value_learning_rate: null
    value_warmup: 0.0
    value_gain: 1.0
    entropy_until: null
    precondition: false
    prior: null
safety:
  backup_anchor: executed
  lookahead: 1
  near_miss_rate: 0.01
  random_spread: null
  backup_rollouts: {noise: 0.0}
arguments:
  learned-filter: &filter {hidden: [64, 64], ensemble: 1, input_gain: 3.0, correction_gain: 10.0}
  search: {<<: *filter, samples: 1025}
  command-rocbf: {radius: 0.4}
  penalty: {clearance: 0.0, ramp: 0.0}
  rcrl: {episodic: false}
  rc-crpo: {episodic: false}
  g1/rooms: {held_steps: null, one_way_out: false, fall_harm: 0.0}
  di/env: {dt: 0.025, horizon: 200}
  car/env: {horizon: 500, threads: 1, symmetric: false, accelerometer: true}
  g1/env:
    horizon: 500
    aimed_share: 0.0
    command_changes: 0.0
    zone_count: 1
    substeps: 4
    down_steps: null
    scan_dropout: 0.0
    physics: mujoco
    feet: ours
    surround: false
    scenario:
      gap: [1, 2]
      half_extent: [0.25, 0.75]
      heading: [-180, 180]
      command: [-1, 1]
      yaw_rate: [-0.5, 0.5]
      aimed_speed: [1, 1]
      aimed_direction: [0, 0]
      push: [0, 0]
      push_direction: [-45, 45]
      scan_steps: [1, 1]
      scan_noise: [0, 0]
      delay: [0, 0]

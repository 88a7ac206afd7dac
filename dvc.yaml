# One stage a row and step; a stage runs its row's seeds side by side.
# Outputs persist so that a killed stage resumes; `faith` itself refuses to continue another run.
vars:
  - experiments/rows/di.yaml
  - experiments/rows/car.yaml
  - experiments/rows/g1-walk.yaml
  - experiments/rows/g1-push.yaml
  - faith: env PATH=".venv/bin:$PATH" faith

stages:
  di-oracle:
    foreach: ${di.analytic}
    do:
      cmd:
        - ${faith} stage train di/${key}
        - ${faith} stage select di/${key}
        - ${faith} stage evaluate di/${key}
      params:
        - experiments/rows/di.yaml: ["di.analytic.${key}"]
      deps:
        - experiments/env/di.yaml
        - experiments/method/${item.method}.yaml
        - experiments/overrides.yaml
        - baselines/oracle.py
        - faith/envs/double_integrator.py
        - faith/evaluation
      outs:
        - data/record/di/${key}: &in-git {cache: false, persist: true}

  di-train:
    foreach: ${di.trained}
    do: &train
      cmd: ${faith} stage train di/${key}
      params:
        - experiments/rows/di.yaml: ["di.trained.${key}"]
      deps:
        - experiments/env/di.yaml
        - experiments/method/${item.method}.yaml
        - experiments/tuned/${item.tuned}.yaml
        - experiments/overrides.yaml
        - baselines
        - faith/envs/base.py
        - faith/envs/double_integrator.py
        - faith/harness/assemble.py
        - faith/learning
      outs:
        - data/runs/di/${key}: {persist: true}

  di-train-derived:
    foreach: ${di.derived}
    do:
      <<: *train
      params:
        - experiments/rows/di.yaml: ["di.derived.${key}"]
      deps:
        - data/record/di/${item.source}/selected
        - baselines

  di-select:
    foreach: ${di.trained}
    do: &select
      cmd: ${faith} stage select di/${key}
      deps:
        - data/runs/di/${key}
        - faith/evaluation/episodes.py
        - faith/evaluation/metrics.py
        - faith/harness/evaluating.py
      outs:
        - data/record/di/${key}/selected: *in-git

  di-select-derived:
    foreach: ${di.derived}
    do: *select

  di-evaluate:
    foreach: ${di.trained}
    do: &evaluate
      cmd: ${faith} stage evaluate di/${key}
      deps:
        - data/record/di/${key}/selected
        - baselines/oracle.py
        - faith/evaluation
        - faith/harness/evaluating.py
      outs:
        - data/record/di/${key}/evaluated: *in-git

  di-evaluate-derived:
    foreach: ${di.derived}
    do: *evaluate

  car-train:
    foreach: ${car.trained}
    do: &car-train
      cmd: ${faith} stage train car/${key}
      params:
        - experiments/rows/car.yaml: ["car.trained.${key}"]
      deps:
        - experiments/env/car.yaml
        - experiments/method/${item.method}.yaml
        - experiments/tuned/${item.tuned}.yaml
        - experiments/overrides.yaml
        - baselines
        - faith/envs/base.py
        - faith/envs/car
        - faith/harness/assemble.py
        - faith/learning
      outs:
        - data/runs/car/${key}: {persist: true}

  car-train-derived:
    foreach: ${car.derived}
    do:
      <<: *car-train
      params:
        - experiments/rows/car.yaml: ["car.derived.${key}"]
      deps:
        - data/record/car/${item.source}/selected
        - baselines

  car-select:
    foreach: ${car.trained}
    do: &car-select
      cmd: ${faith} stage select car/${key}
      deps:
        - data/runs/car/${key}
        - faith/evaluation/episodes.py
        - faith/evaluation/metrics.py
        - faith/harness/evaluating.py
      outs:
        - data/record/car/${key}/selected: *in-git

  car-select-derived:
    foreach: ${car.derived}
    do: *car-select

  car-evaluate:
    foreach: ${car.trained}
    do: &car-evaluate
      cmd: ${faith} stage evaluate car/${key}
      deps:
        - data/record/car/${key}/selected
        - faith/evaluation
        - faith/harness/evaluating.py
      outs:
        - data/record/car/${key}/evaluated: *in-git

  car-evaluate-derived:
    foreach: ${car.derived}
    do: *car-evaluate

  g1-assets:
    cmd: ${faith} assets
    deps:
      - faith/envs/g1/assets.py
    outs:
      # Not ours to push, and a cached copy that no remote has would stop `dvc pull`.
      - data/assets/g1: {persist: true, cache: false}

  g1-walk-train:
    foreach: ${g1-walk.trained}
    do:
      cmd: ${faith} stage train g1-walk/${key}
      params:
        - experiments/rows/g1-walk.yaml: ["g1-walk.trained.${key}"]
      deps:
        - data/assets/g1
        - experiments/env/g1-walk.yaml
        - experiments/method/${item.method}.yaml
        - experiments/overrides.yaml
        - faith/envs/base.py
        - faith/envs/g1
        - faith/harness/assemble.py
        - faith/learning
      outs:
        - data/runs/g1-walk/${key}: {persist: true}

  g1-walk-select:
    foreach: ${g1-walk.trained}
    do: &g1-select
      cmd: ${faith} stage select g1-walk/${key}
      deps:
        - data/runs/g1-walk/${key}
        - experiments/env/g1-walk.yaml
        - faith/evaluation/episodes.py
        - faith/evaluation/metrics.py
        - faith/harness/evaluating.py
      outs:
        - data/record/g1-walk/${key}/selected: *in-git

  g1-walk-evaluate:
    foreach: ${g1-walk.trained}
    do: &g1-evaluate
      cmd: ${faith} stage evaluate g1-walk/${key}
      deps:
        - data/record/g1-walk/${key}/selected
        - faith/evaluation
        - faith/harness/evaluating.py
      outs:
        - data/record/g1-walk/${key}/evaluated: *in-git

  g1-walk-train-derived:
    foreach: ${g1-walk.derived}
    do:
      cmd: ${faith} stage train g1-walk/${key}
      params:
        - experiments/rows/g1-walk.yaml: ["g1-walk.derived.${key}"]
      deps:
        - data/record/${item.source}/selected
        - experiments/env/g1-walk.yaml
        - experiments/method
        - experiments/overrides.yaml
        - baselines/command_filters.py
        - faith/envs/g1
        - faith/learning
      outs:
        - data/runs/g1-walk/${key}: {persist: true}

  g1-walk-select-derived:
    foreach: ${g1-walk.derived}
    do: *g1-select

  g1-walk-evaluate-derived:
    foreach: ${g1-walk.derived}
    do: *g1-evaluate

  g1-push-train-derived:
    foreach: ${g1-push.derived}
    do:
      cmd: ${faith} stage train g1-push/${key}
      params:
        - experiments/rows/g1-push.yaml: ["g1-push.derived.${key}"]
      deps:
        - data/record/${item.source}/selected
        - experiments/env/g1-push.yaml
        - experiments/method
        - experiments/overrides.yaml
        - baselines/command_filters.py
        - faith/envs/g1
        - faith/learning
      outs:
        - data/runs/g1-push/${key}: {persist: true}

  g1-push-select-derived:
    foreach: ${g1-push.derived}
    do:
      cmd: ${faith} stage select g1-push/${key}
      deps:
        - data/runs/g1-push/${key}
        - experiments/env/g1-push.yaml
        - faith/evaluation/episodes.py
        - faith/evaluation/metrics.py
        - faith/harness/evaluating.py
      outs:
        - data/record/g1-push/${key}/selected: *in-git

  g1-push-evaluate-derived:
    foreach: ${g1-push.derived}
    do:
      cmd: ${faith} stage evaluate g1-push/${key}
      deps:
        - data/record/g1-push/${key}/selected
        - faith/evaluation
        - faith/harness/evaluating.py
      outs:
        - data/record/g1-push/${key}/evaluated: *in-git

  common-failure:
    foreach: [table2]
    do:
      cmd: ${faith} stage common-failure ${item}
      params:
        - experiments/tables.yaml: ["${item}.common_failure"]
      deps:
        - data/record/g1-push
        - faith/harness/common_failure.py
      outs:
        - data/record/common-failure/${item}.json: *in-git

  deployment:
    <<: &follow-up
      deps:
        - data/record/g1-walk/no-filter/evaluated
        - data/record/g1-walk/rocbf-0/evaluated
        - data/record/g1-walk/faith/evaluated
        - data/record/g1-push/no-filter/evaluated
        - data/record/g1-push/rocbf-0/evaluated
        - data/record/g1-push/faith/evaluated
        - faith/deploy
        - faith/envs/g1
        - faith/harness/deploying.py
        - faith/harness/follow_ups.py
    cmd: ${faith} stage deployment
    params:
      - experiments/tables.yaml: [deployment]
    outs:
      - data/record/deployment: *in-git

  robustness:
    <<: *follow-up
    cmd: ${faith} stage robustness
    params:
      - experiments/tables.yaml: [robustness]
    outs:
      - data/record/robustness: *in-git

  report:
    cmd: ${faith} report
    deps:
      - data/record
      - docs/assumptions.md
      - experiments
      - faith/report
    metrics:
      - reports/metrics.json: *in-git
    outs:
      - reports/index.html: *in-git
      - reports/claims.csv: *in-git
      - reports/results.csv: *in-git
      - reports/tables: *in-git
      - reports/figures: *in-git

plots:
  - di-faith-reward:
      title: Training reward of di/faith
      x: iteration
      y:
        data/record/di/faith/selected/seed0/curve.csv: train/reward
        data/record/di/faith/selected/seed1/curve.csv: train/reward
        data/record/di/faith/selected/seed2/curve.csv: train/reward
  - di-faith-safety:
      title: Training safety of di/faith
      x: iteration
      y:
        data/record/di/faith/selected/seed0/curve.csv: train/safety
        data/record/di/faith/selected/seed1/curve.csv: train/safety
        data/record/di/faith/selected/seed2/curve.csv: train/safety
  - car-faith-reward:
      title: Training reward of car/faith
      x: iteration
      y:
        data/record/car/faith/selected/seed0/curve.csv: train/reward
        data/record/car/faith/selected/seed1/curve.csv: train/reward
        data/record/car/faith/selected/seed2/curve.csv: train/reward
  - car-faith-safety:
      title: Training safety of car/faith
      x: iteration
      y:
        data/record/car/faith/selected/seed0/curve.csv: train/safety
        data/record/car/faith/selected/seed1/curve.csv: train/safety
        data/record/car/faith/selected/seed2/curve.csv: train/safety

# One stage a row and step; a stage runs its row's seeds side by side.
# Outputs persist so that a killed stage resumes; `faith` itself refuses to continue another run.
vars:
  - experiments/rows/di.yaml
  - experiments/rows/car.yaml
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

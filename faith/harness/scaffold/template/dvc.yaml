# Outputs persist so that a killed stage resumes. List under `deps` every file that h depends on.
vars:
  - experiments/rows/task.yaml

stages:
  task-train:
    foreach: ${task.trained}
    do: &train
      cmd: faith stage train task/${key}
      params:
        - experiments/rows/task.yaml: ["task.trained.${key}"]
      deps:
        - problem.py
        - experiments/env
        - experiments/overrides.yaml
        - experiments/tuned
      outs:
        - data/runs/task/${key}: {persist: true}

  task-evaluate:
    foreach: ${task.trained}
    do: &evaluate
      cmd:
        - faith stage select task/${key}
        - faith stage evaluate task/${key}
      deps:
        - data/runs/task/${key}
        - experiments/env
      outs:
        - data/record/task/${key}: &in-git {cache: false, persist: true}

  task-train-derived:
    foreach: ${task.derived}
    do:
      <<: *train
      params:
        - experiments/rows/task.yaml: ["task.derived.${key}"]
      deps:
        - data/record/task/${item.source}

  task-evaluate-derived:
    foreach: ${task.derived}
    do: *evaluate

  report:
    cmd: faith report
    deps:
      - data/record
      - experiments
    metrics:
      - reports/metrics.json: *in-git
    outs:
      - reports/index.html: *in-git
      - reports/results.csv: *in-git
      - reports/tables: *in-git
      - reports/figures: *in-git

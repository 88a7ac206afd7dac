# Written from the registry by `faith stage inputs`. Stages of your own are kept.
stages:
  inputs:
    cmd: env PATH=".venv/bin:$PATH" faith stage inputs
    deps: [baselines, experiments, faith]
    outs:
    - data/inputs.json: {cache: false, persist: true}
  hopper-train:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train hopper/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select hopper/${key} --if-stale']
      params:
      - data/inputs.json: ['hopper/${key}.train', 'hopper/${key}.select']
      deps: []
      outs:
      - data/runs/hopper/${key}: {persist: true}
      - data/record/hopper/${key}/selected: {cache: false, persist: true}
  hopper-evaluate:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate hopper/${key} --if-stale']
      params:
      - data/inputs.json: ['hopper/${key}.evaluate']
      deps: ['data/record/hopper/${key}/selected']
      outs:
      - data/record/hopper/${key}/evaluated: {cache: false, persist: true}
  half-cheetah-train:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train half-cheetah/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select half-cheetah/${key} --if-stale']
      params:
      - data/inputs.json: ['half-cheetah/${key}.train', 'half-cheetah/${key}.select']
      deps: []
      outs:
      - data/runs/half-cheetah/${key}: {persist: true}
      - data/record/half-cheetah/${key}/selected: {cache: false, persist: true}
  half-cheetah-evaluate:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate half-cheetah/${key} --if-stale']
      params:
      - data/inputs.json: ['half-cheetah/${key}.evaluate']
      deps: ['data/record/half-cheetah/${key}/selected']
      outs:
      - data/record/half-cheetah/${key}/evaluated: {cache: false, persist: true}
  walker2d-train:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train walker2d/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select walker2d/${key} --if-stale']
      params:
      - data/inputs.json: ['walker2d/${key}.train', 'walker2d/${key}.select']
      deps: []
      outs:
      - data/runs/walker2d/${key}: {persist: true}
      - data/record/walker2d/${key}/selected: {cache: false, persist: true}
  walker2d-evaluate:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate walker2d/${key} --if-stale']
      params:
      - data/inputs.json: ['walker2d/${key}.evaluate']
      deps: ['data/record/walker2d/${key}/selected']
      outs:
      - data/record/walker2d/${key}/evaluated: {cache: false, persist: true}
  ant-train:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train ant/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select ant/${key} --if-stale']
      params:
      - data/inputs.json: ['ant/${key}.train', 'ant/${key}.select']
      deps: []
      outs:
      - data/runs/ant/${key}: {persist: true}
      - data/record/ant/${key}/selected: {cache: false, persist: true}
  ant-evaluate:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate ant/${key} --if-stale']
      params:
      - data/inputs.json: ['ant/${key}.evaluate']
      deps: ['data/record/ant/${key}/selected']
      outs:
      - data/record/ant/${key}/evaluated: {cache: false, persist: true}
  swimmer-train:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train swimmer/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select swimmer/${key} --if-stale']
      params:
      - data/inputs.json: ['swimmer/${key}.train', 'swimmer/${key}.select']
      deps: []
      outs:
      - data/runs/swimmer/${key}: {persist: true}
      - data/record/swimmer/${key}/selected: {cache: false, persist: true}
  swimmer-evaluate:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate swimmer/${key} --if-stale']
      params:
      - data/inputs.json: ['swimmer/${key}.evaluate']
      deps: ['data/record/swimmer/${key}/selected']
      outs:
      - data/record/swimmer/${key}/evaluated: {cache: false, persist: true}
  point-goal-train:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train point-goal/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select point-goal/${key} --if-stale']
      params:
      - data/inputs.json: ['point-goal/${key}.train', 'point-goal/${key}.select']
      deps: []
      outs:
      - data/runs/point-goal/${key}: {persist: true}
      - data/record/point-goal/${key}/selected: {cache: false, persist: true}
  point-goal-evaluate:
    foreach: {faith: '', ppo-lag: '', pid-lag: '', pid-lag-0: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate point-goal/${key} --if-stale']
      params:
      - data/inputs.json: ['point-goal/${key}.evaluate']
      deps: ['data/record/point-goal/${key}/selected']
      outs:
      - data/record/point-goal/${key}/evaluated: {cache: false, persist: true}
  car-train:
    foreach: {faith: '', literal-no-filtered-dynamics: '', no-backup-replay: '', lambda-quarter: '', lambda-half: '',
      lambda-double: '', lambda-1e-1: '', lambda-1e-2: '', faith-checked: '', no-filtered-dynamics: '',
      rocbf-1: '', rocbf-5: '', rcrl: '', rc-crpo: '', ppo-10: '', ppo-100: '', faith-more-seeds: '',
      literal-no-filtered-dynamics-more-seeds: '', lambda-double-more-seeds: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train car/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select car/${key} --if-stale']
      params:
      - data/inputs.json: ['car/${key}.train', 'car/${key}.select']
      deps: []
      outs:
      - data/runs/car/${key}: {persist: true}
      - data/record/car/${key}/selected: {cache: false, persist: true}
  car-evaluate:
    foreach: {faith: '', literal-no-filtered-dynamics: '', no-backup-replay: '', lambda-quarter: '', lambda-half: '',
      lambda-double: '', lambda-1e-1: '', lambda-1e-2: '', faith-checked: '', no-filtered-dynamics: '',
      rocbf-1: '', rocbf-5: '', rcrl: '', rc-crpo: '', ppo-10: '', ppo-100: '', faith-more-seeds: '',
      literal-no-filtered-dynamics-more-seeds: '', lambda-double-more-seeds: '', fixed-filter: car/faith,
      search: car/faith}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate car/${key} --if-stale']
      params:
      - data/inputs.json: ['car/${key}.evaluate']
      deps: ['data/record/car/${key}/selected']
      outs:
      - data/record/car/${key}/evaluated: {cache: false, persist: true}
  car-train-derived:
    foreach: {fixed-filter: car/faith, search: car/faith}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train car/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select car/${key} --if-stale']
      params:
      - data/inputs.json: ['car/${key}.train', 'car/${key}.select']
      deps: ['data/record/${item}/selected']
      outs:
      - data/runs/car/${key}: {persist: true}
      - data/record/car/${key}/selected: {cache: false, persist: true}
  di-train:
    foreach: {oracle: '', faith: '', no-filtered-dynamics: '', faith-more-seeds: '', faith-literal: '',
      literal-no-filtered-dynamics: '', no-backup-replay: '', lambda-quarter: '', lambda-half: '', lambda-double: '',
      lambda-1e-2: '', lambda-1e-3: '', lambda-1e-4: '', lambda-1e-5: '', gtcbf: '', rocbf-0p5: '', rocbf-1: '',
      rocbf-1p5: '', rocbf-3: '', rcrl: '', rc-crpo: '', ppo-1: '', ppo-10: '', ppo-100: '', no-filtered-dynamics-more-seeds: '',
      ppo-10-more-seeds: '', rcrl-more-seeds: '', rc-crpo-more-seeds: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train di/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select di/${key} --if-stale']
      params:
      - data/inputs.json: ['di/${key}.train', 'di/${key}.select']
      deps: []
      outs:
      - data/runs/di/${key}: {persist: true}
      - data/record/di/${key}/selected: {cache: false, persist: true}
  di-evaluate:
    foreach: {oracle: '', faith: '', no-filtered-dynamics: '', faith-more-seeds: '', faith-literal: '',
      literal-no-filtered-dynamics: '', no-backup-replay: '', lambda-quarter: '', lambda-half: '', lambda-double: '',
      lambda-1e-2: '', lambda-1e-3: '', lambda-1e-4: '', lambda-1e-5: '', gtcbf: '', rocbf-0p5: '', rocbf-1: '',
      rocbf-1p5: '', rocbf-3: '', rcrl: '', rc-crpo: '', ppo-1: '', ppo-10: '', ppo-100: '', no-filtered-dynamics-more-seeds: '',
      ppo-10-more-seeds: '', rcrl-more-seeds: '', rc-crpo-more-seeds: '', fixed-filter: di/faith-literal,
      search: di/faith-literal}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate di/${key} --if-stale']
      params:
      - data/inputs.json: ['di/${key}.evaluate']
      deps: ['data/record/di/${key}/selected']
      outs:
      - data/record/di/${key}/evaluated: {cache: false, persist: true}
  di-train-derived:
    foreach: {fixed-filter: di/faith-literal, search: di/faith-literal}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train di/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select di/${key} --if-stale']
      params:
      - data/inputs.json: ['di/${key}.train', 'di/${key}.select']
      deps: ['data/record/${item}/selected']
      outs:
      - data/runs/di/${key}: {persist: true}
      - data/record/di/${key}/selected: {cache: false, persist: true}
  g1-assets:
    cmd: env PATH=".venv/bin:$PATH" faith assets
    outs:
    - data/assets/g1/robot.xml: {cache: false, persist: true}
    - data/assets/g1/teacher.onnx: {cache: false, persist: true}
    - data/assets/g1/robot.xml.sha256: {cache: false, persist: true}
    - data/assets/g1/teacher.onnx.sha256: {cache: false, persist: true}
  g1-push-train-derived:
    foreach: {no-filter: g1-walk/no-filter, rocbf-0: g1-walk/no-filter, rocbf-0p1: g1-walk/no-filter,
      rocbf-1: g1-walk/no-filter, rocbf-5: g1-walk/no-filter, stop: g1-walk/no-filter, faith: g1-walk/no-filter,
      faith-literal: g1-walk/no-filter, faith-unfiltered: g1-push/faith, rocbf-0-faith-policy: g1-push/faith,
      rooms-faith: g1/faith}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train g1-push/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select g1-push/${key} --if-stale']
      params:
      - data/inputs.json: ['g1-push/${key}.train', 'g1-push/${key}.select']
      deps: ['data/record/${item}/selected', data/assets/g1/robot.xml.sha256, data/assets/g1/teacher.onnx.sha256]
      outs:
      - data/runs/g1-push/${key}: {persist: true}
      - data/record/g1-push/${key}/selected: {cache: false, persist: true}
  g1-push-evaluate:
    foreach: {no-filter: g1-walk/no-filter, rocbf-0: g1-walk/no-filter, rocbf-0p1: g1-walk/no-filter,
      rocbf-1: g1-walk/no-filter, rocbf-5: g1-walk/no-filter, stop: g1-walk/no-filter, faith: g1-walk/no-filter,
      faith-literal: g1-walk/no-filter, faith-unfiltered: g1-push/faith, rocbf-0-faith-policy: g1-push/faith,
      rooms-faith: g1/faith}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate g1-push/${key} --if-stale']
      params:
      - data/inputs.json: ['g1-push/${key}.evaluate']
      deps: ['data/record/g1-push/${key}/selected']
      outs:
      - data/record/g1-push/${key}/evaluated: {cache: false, persist: true}
  g1-walk-train:
    foreach: {no-filter: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train g1-walk/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select g1-walk/${key} --if-stale']
      params:
      - data/inputs.json: ['g1-walk/${key}.train', 'g1-walk/${key}.select']
      deps: [data/assets/g1/robot.xml.sha256, data/assets/g1/teacher.onnx.sha256]
      outs:
      - data/runs/g1-walk/${key}: {persist: true}
      - data/record/g1-walk/${key}/selected: {cache: false, persist: true}
  g1-walk-evaluate:
    foreach: {no-filter: '', rocbf-0: g1-walk/no-filter, rocbf-0p1: g1-walk/no-filter, rocbf-1: g1-walk/no-filter,
      rocbf-5: g1-walk/no-filter, stop: g1-walk/no-filter, faith-unrefined: g1-walk/no-filter, faith-literal: g1-walk/no-filter,
      faith: g1-walk/faith-unrefined, faith-unfiltered: g1-walk/faith, rooms-faith: g1/faith}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate g1-walk/${key} --if-stale']
      params:
      - data/inputs.json: ['g1-walk/${key}.evaluate']
      deps: ['data/record/g1-walk/${key}/selected']
      outs:
      - data/record/g1-walk/${key}/evaluated: {cache: false, persist: true}
  g1-walk-train-derived:
    foreach: {rocbf-0: g1-walk/no-filter, rocbf-0p1: g1-walk/no-filter, rocbf-1: g1-walk/no-filter, rocbf-5: g1-walk/no-filter,
      stop: g1-walk/no-filter, faith-unrefined: g1-walk/no-filter, faith-literal: g1-walk/no-filter, faith: g1-walk/faith-unrefined,
      faith-unfiltered: g1-walk/faith, rooms-faith: g1/faith}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train g1-walk/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select g1-walk/${key} --if-stale']
      params:
      - data/inputs.json: ['g1-walk/${key}.train', 'g1-walk/${key}.select']
      deps: ['data/record/${item}/selected', data/assets/g1/robot.xml.sha256, data/assets/g1/teacher.onnx.sha256]
      outs:
      - data/runs/g1-walk/${key}: {persist: true}
      - data/record/g1-walk/${key}/selected: {cache: false, persist: true}
  g1-train:
    foreach: {walker: ''}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train g1/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select g1/${key} --if-stale']
      params:
      - data/inputs.json: ['g1/${key}.train', 'g1/${key}.select']
      deps: [data/assets/g1/robot.xml.sha256, data/assets/g1/teacher.onnx.sha256]
      outs:
      - data/runs/g1/${key}: {persist: true}
      - data/record/g1/${key}/selected: {cache: false, persist: true}
  g1-evaluate:
    foreach: {walker: '', steered: g1/walker, no-filter: g1/walker, rocbf-0: g1/no-filter, rocbf-1: g1/no-filter,
      careful: g1/steered, practised: g1/careful, guarded: g1/practised, seasoned: g1/guarded, faith: g1/seasoned,
      faith-unfiltered: g1/faith}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage evaluate g1/${key} --if-stale']
      params:
      - data/inputs.json: ['g1/${key}.evaluate']
      deps: ['data/record/g1/${key}/selected']
      outs:
      - data/record/g1/${key}/evaluated: {cache: false, persist: true}
  g1-train-derived:
    foreach: {steered: g1/walker, no-filter: g1/walker, rocbf-0: g1/no-filter, rocbf-1: g1/no-filter,
      careful: g1/steered, practised: g1/careful, guarded: g1/practised, seasoned: g1/guarded, faith: g1/seasoned,
      faith-unfiltered: g1/faith}
    do:
      cmd: ['env PATH=".venv/bin:$PATH" faith stage train g1/${key} --if-stale', 'env PATH=".venv/bin:$PATH"
          faith stage select g1/${key} --if-stale']
      params:
      - data/inputs.json: ['g1/${key}.train', 'g1/${key}.select']
      deps: ['data/record/${item}/selected', data/assets/g1/robot.xml.sha256, data/assets/g1/teacher.onnx.sha256]
      outs:
      - data/runs/g1/${key}: {persist: true}
      - data/record/g1/${key}/selected: {cache: false, persist: true}
  timing:
    cmd: env PATH=".venv/bin:$PATH" faith stage timing --if-stale
    deps: [data/record/di/faith-literal/evaluated, data/record/di/search/evaluated]
    params:
    - data/inputs.json: [tables]
    outs:
    - data/record/timing: {cache: false, persist: true}
  car-timing:
    cmd: env PATH=".venv/bin:$PATH" faith stage car-timing --if-stale
    deps: [data/record/car/faith/evaluated, data/record/car/search/evaluated]
    params:
    - data/inputs.json: [tables]
    outs:
    - data/record/car-timing: {cache: false, persist: true}
  deployment:
    cmd: env PATH=".venv/bin:$PATH" faith stage deployment --if-stale
    deps: [data/record/g1-walk/no-filter/evaluated, data/record/g1-walk/faith/evaluated, data/record/g1-push/no-filter/evaluated,
      data/record/g1-push/faith/evaluated, data/record/g1/faith/evaluated]
    params:
    - data/inputs.json: [tables]
    outs:
    - data/record/deployment: {cache: false, persist: true}
  robustness:
    cmd: env PATH=".venv/bin:$PATH" faith stage robustness --if-stale
    deps: [data/record/g1-walk/faith/evaluated, data/record/g1-walk/rocbf-0/evaluated, data/record/g1-push/faith/evaluated,
      data/record/g1-push/rocbf-0/evaluated, data/record/g1-push/rooms-faith/evaluated]
    params:
    - data/inputs.json: [tables]
    outs:
    - data/record/robustness: {cache: false, persist: true}
  rooms:
    cmd: env PATH=".venv/bin:$PATH" faith stage rooms --if-stale
    deps: [data/record/g1/no-filter/evaluated, data/record/g1/rocbf-0/evaluated, data/record/g1/rocbf-1/evaluated,
      data/record/g1/faith-unfiltered/evaluated, data/record/g1/faith/evaluated]
    params:
    - data/inputs.json: [tables]
    outs:
    - data/record/rooms: {cache: false, persist: true}
  common-failure-table2:
    cmd: env PATH=".venv/bin:$PATH" faith stage common-failure table2
    deps: [data/record/g1-push/no-filter/evaluated, data/record/g1-push/rocbf-0/evaluated, data/record/g1-push/rocbf-0p1/evaluated,
      data/record/g1-push/rocbf-1/evaluated, data/record/g1-push/rocbf-5/evaluated, data/record/g1-push/faith/evaluated]
    params:
    - data/inputs.json: [tables]
    outs:
    - data/record/common-failure/table2.json: {cache: false, persist: true}
  report:
    cmd: env PATH=".venv/bin:$PATH" faith report
    deps: [data/record, baselines, experiments, faith, docs/assumptions.md]
    metrics:
    - reports/metrics.json: {cache: false, persist: true}
    outs:
    - reports/index.html: {cache: false, persist: true}
    - reports/results.csv: {cache: false, persist: true}
    - reports/tables: {cache: false, persist: true}
    - reports/figures: {cache: false, persist: true}
    - reports/claims.csv: {cache: false, persist: true}
plots:
- g1-walk-no-filter-reward:
    x: iteration
    y: {data/record/g1-walk/no-filter/selected/seed0/curve.csv: train/reward}
- g1-walk-no-filter-safety:
    x: iteration
    y: {data/record/g1-walk/no-filter/selected/seed0/curve.csv: train/safety}
- di-faith-reward:
    x: iteration
    y: {data/record/di/faith/selected/seed0/curve.csv: train/reward, data/record/di/faith/selected/seed1/curve.csv: train/reward,
      data/record/di/faith/selected/seed2/curve.csv: train/reward}
- di-faith-safety:
    x: iteration
    y: {data/record/di/faith/selected/seed0/curve.csv: train/safety, data/record/di/faith/selected/seed1/curve.csv: train/safety,
      data/record/di/faith/selected/seed2/curve.csv: train/safety}
- car-faith-reward:
    x: iteration
    y: {data/record/car/faith/selected/seed0/curve.csv: train/reward, data/record/car/faith/selected/seed1/curve.csv: train/reward,
      data/record/car/faith/selected/seed2/curve.csv: train/reward}
- car-faith-safety:
    x: iteration
    y: {data/record/car/faith/selected/seed0/curve.csv: train/safety, data/record/car/faith/selected/seed1/curve.csv: train/safety,
      data/record/car/faith/selected/seed2/curve.csv: train/safety}
- point-goal-faith-reward:
    x: iteration
    y: {data/record/point-goal/faith/selected/seed0/curve.csv: train/reward, data/record/point-goal/faith/selected/seed1/curve.csv: train/reward,
      data/record/point-goal/faith/selected/seed2/curve.csv: train/reward}
- point-goal-faith-safety:
    x: iteration
    y: {data/record/point-goal/faith/selected/seed0/curve.csv: train/safety, data/record/point-goal/faith/selected/seed1/curve.csv: train/safety,
      data/record/point-goal/faith/selected/seed2/curve.csv: train/safety}
- swimmer-faith-reward:
    x: iteration
    y: {data/record/swimmer/faith/selected/seed0/curve.csv: train/reward, data/record/swimmer/faith/selected/seed1/curve.csv: train/reward,
      data/record/swimmer/faith/selected/seed2/curve.csv: train/reward}
- swimmer-faith-safety:
    x: iteration
    y: {data/record/swimmer/faith/selected/seed0/curve.csv: train/safety, data/record/swimmer/faith/selected/seed1/curve.csv: train/safety,
      data/record/swimmer/faith/selected/seed2/curve.csv: train/safety}
- ant-faith-reward:
    x: iteration
    y: {data/record/ant/faith/selected/seed0/curve.csv: train/reward, data/record/ant/faith/selected/seed1/curve.csv: train/reward,
      data/record/ant/faith/selected/seed2/curve.csv: train/reward}
- ant-faith-safety:
    x: iteration
    y: {data/record/ant/faith/selected/seed0/curve.csv: train/safety, data/record/ant/faith/selected/seed1/curve.csv: train/safety,
      data/record/ant/faith/selected/seed2/curve.csv: train/safety}
- walker2d-faith-reward:
    x: iteration
    y: {data/record/walker2d/faith/selected/seed0/curve.csv: train/reward, data/record/walker2d/faith/selected/seed1/curve.csv: train/reward,
      data/record/walker2d/faith/selected/seed2/curve.csv: train/reward}
- walker2d-faith-safety:
    x: iteration
    y: {data/record/walker2d/faith/selected/seed0/curve.csv: train/safety, data/record/walker2d/faith/selected/seed1/curve.csv: train/safety,
      data/record/walker2d/faith/selected/seed2/curve.csv: train/safety}
- half-cheetah-faith-reward:
    x: iteration
    y: {data/record/half-cheetah/faith/selected/seed0/curve.csv: train/reward, data/record/half-cheetah/faith/selected/seed1/curve.csv: train/reward,
      data/record/half-cheetah/faith/selected/seed2/curve.csv: train/reward}
- half-cheetah-faith-safety:
    x: iteration
    y: {data/record/half-cheetah/faith/selected/seed0/curve.csv: train/safety, data/record/half-cheetah/faith/selected/seed1/curve.csv: train/safety,
      data/record/half-cheetah/faith/selected/seed2/curve.csv: train/safety}
- hopper-faith-reward:
    x: iteration
    y: {data/record/hopper/faith/selected/seed0/curve.csv: train/reward, data/record/hopper/faith/selected/seed1/curve.csv: train/reward,
      data/record/hopper/faith/selected/seed2/curve.csv: train/reward}
- hopper-faith-safety:
    x: iteration
    y: {data/record/hopper/faith/selected/seed0/curve.csv: train/safety, data/record/hopper/faith/selected/seed1/curve.csv: train/safety,
      data/record/hopper/faith/selected/seed2/curve.csv: train/safety}

# Titles and layouts. Rows choose their tables in rows/, and the paper's values are in claims.yaml.
table1:
  title: "Table I: Walking-Avoid on the Unitree G1"
table2:
  title: "Table II: Push-Avoid on the Unitree G1"
  common_failure:
    - g1-push/no-filter
    - g1-push/rocbf-0
    - g1-push/rocbf-0p1
    - g1-push/rocbf-1
    - g1-push/rocbf-5
    - g1-push/faith
table3:
  title: "Table III: ablations on the double integrator"
baselines:
  title: FAITH and the baselines on the double integrator
seeds:
  title: FAITH on the double integrator, seed by seed
  per_seed: true
more-seeds:
  title: Seeds 3 to 9 on the double integrator, which claims count too
lambda:
  title: The paper's filter over decades of λ, on the double integrator
  metrics: [lambda_max, safety, reward, peak_harm]
table4:
  title: "Table IV: ablations on Car-Circle"
car-baselines:
  title: FAITH and the baselines on Car-Circle
  metrics: [safety, reward, audit_safety]
car-more-seeds:
  title: Seeds 3 and 4 on Car-Circle, which claims count too
car-lambda:
  title: The paper's filter over decades of λ, on Car-Circle
  metrics: [lambda_max, safety, reward]
stock:
  title: Car-Circle in the port and in the real Safety-Gymnasium
  per_seed: true
  with_every_row_that_has: stock_safety
# Each of these is also a stage, which measures the rows that it `follows` on their first starts.
timing:
  title: The filter and numerical search as deployed, on the double integrator
  follows: [di/faith-literal, di/search]
  episodes: 256
  metrics: [deployed_microseconds]
car-timing:
  title: The filter and numerical search as deployed, on Car-Circle
  follows: [car/faith, car/search]
  episodes: 256
  metrics: [deployed_microseconds]
isaaclab:
  title: MuJoCo-trained controllers in Isaac Lab
  follows: [g1-walk/no-filter, g1-walk/faith, g1-push/no-filter, g1-push/faith]
  episodes: 256
deployment:
  title: Exported controllers in the deployment loop
  follows: [g1-walk/no-filter, g1-walk/faith, g1-push/no-filter, g1-push/faith, g1/faith]
  episodes: 512
  # Edges of the bands of obstacle height that safety is also shown by, in metres.
  heights: [0.3, 0.6, 1.0, 1.5, 2.0]
robustness:
  title: Safety (%) with flawed sensing, delay and more zones
  follows: [g1-walk/faith, g1-walk/rocbf-0, g1-push/faith, g1-push/rocbf-0, g1-push/rooms-faith]
  episodes: 256
  # A point is its value on the axis, and what it changes in the task.
  sweeps:
    noise:
      label: LiDAR noise (cm)
      points:
        - [0, {}]
        - [2, {scenario: {scan_noise: [0.02, 0.02]}}]
        - [10, {scenario: {scan_noise: [0.1, 0.1]}}]
        - [30, {scenario: {scan_noise: [0.3, 0.3]}}]
    dropout:
      label: Beams lost (%)
      points:
        - [0, {}]
        - [25, {scan_dropout: 0.25}]
        - [50, {scan_dropout: 0.5}]
        - [75, {scan_dropout: 0.75}]
        - [90, {scan_dropout: 0.9}]
    rate:
      label: Scan rate (Hz)
      points:
        - [50, {}]
        - [10, {scenario: {scan_steps: [5, 5]}}]
        - [5, {scenario: {scan_steps: [10, 10]}}]
        - [2, {scenario: {scan_steps: [25, 25]}}]
        - [1, {scenario: {scan_steps: [50, 50]}}]
    delay:
      label: Control delay (ms)
      points:
        - [0, {}]
        - [20, {scenario: {delay: [1, 1]}}]
        - [40, {scenario: {delay: [2, 2]}}]
        - [60, {scenario: {delay: [3, 3]}}]
        - [80, {scenario: {delay: [4, 4]}}]
    zones:
      label: Zones
      points:
        - [1, {}]
        - [2, {zone_count: 2}]
        - [3, {zone_count: 3}]
rooms:
  title: The humanoid in rooms
  follows: [g1/no-filter, g1/rocbf-0, g1/rocbf-1, g1/faith-unfiltered, g1/faith]
  episodes: 2048
  scenes:
    unseen: {label: Unseen kinds, changes: {kinds: [funnel, bend]}}
    shoves: {label: Shoves of up to 1 m/s, changes: {shove: 1.0}}
    feet: {label: The makers' feet, changes: {feet: makers}}
    door: {label: A 1 m doorway, changes: {kinds: [doorway], door: [1.0, 1.0], driven_by: [goal]}}
rooms-paper:
  title: The controller for rooms, on the paper's tasks
benchmark:
  title: Safety-Gymnasium, in the real package
  episodes: 100
  follows:
    - hopper/faith
    - hopper/ppo-lag
    - hopper/pid-lag
    - hopper/pid-lag-0
    - half-cheetah/faith
    - half-cheetah/ppo-lag
    - half-cheetah/pid-lag
    - half-cheetah/pid-lag-0
    - walker2d/faith
    - walker2d/ppo-lag
    - walker2d/pid-lag
    - walker2d/pid-lag-0
    - ant/faith
    - ant/ppo-lag
    - ant/pid-lag
    - ant/pid-lag-0
    - swimmer/faith
    - swimmer/ppo-lag
    - swimmer/pid-lag
    - swimmer/pid-lag-0
    - point-goal/faith
    - point-goal/ppo-lag
    - point-goal/pid-lag
    - point-goal/pid-lag-0

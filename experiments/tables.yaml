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
table4:
  title: "Table IV: ablations on Car-Circle"
car-baselines:
  title: FAITH and the baselines on Car-Circle
stock:
  title: Car-Circle in the port and in the real Safety-Gymnasium
  per_seed: true
  with_every_row_that_has: stock_safety

# Titles, and the values of Zhang et al. (arXiv:2610.12432) as printed there. Rows choose their
# tables in rows/. A value that our summary of the paper does not give is left out.
table3:
  title: "Table III: ablations on the double integrator"
  paper:
    di/oracle: {safety: "100.00", reward: "-219.37", peak_harm: "0.1499"}
    di/gtcbf: {safety: "100.00", reward: "-219.40 ± 0.01", peak_harm: "0.1500"}
    di/rocbf-0p5: {safety: "99.95", reward: "-241.39 ± 0.01", peak_harm: "0.1506"}
    di/rocbf-3: {safety: "0.00", reward: "-187.46 ± 0.04", peak_harm: "1.3501 ± 1.7e-4"}
    di/faith: {safety: "100.00", reward: "-220.64 ± 0.23", peak_harm: "0.1499 ± 9e-6"}
    di/no-filtered-dynamics: {safety: "97.52 ± 2.74", reward: "-230.45 ± 1.71"}
    di/no-backup-replay: {safety: "83.87 ± 27.92"}
    di/fixed-filter: {safety: "99.98 ± 0.04", reward: "-221.09 ± 0.22"}
    di/search:
      {safety: "100.00", reward: "-220.65 ± 0.10", peak_harm: "0.1500 ± 1e-4", slowdown: "18"}
    di/lambda-quarter: {safety: "0.01 ± 0.01", reward: "-208.23 ± 10.46", peak_harm: "0.3313 ± 0.11"}
    di/lambda-half: {safety: "99.99 ± 0.01"}
    di/lambda-double: {safety: "100.00", reward: "-221.42 ± 0.44"}
baselines:
  title: FAITH and the baselines on the double integrator
seeds:
  title: FAITH on the double integrator, seed by seed
  per_seed: true

# What Zhang et al. (arXiv:2610.12432) claim, from our summary of the paper. No result of ours is
# here: verdicts come from the record, by the rules in docs/claims.md.
# `why` is shown only beside a claim that is not reproduced.

# The largest difference that would not change a reader's conclusion. Safety is in points.
tolerances:
  # Half a point is 20 of 4096 episodes. The methods in Table I differ by 5 and more.
  g1-walk: {safety: 0.5}
  # Harm is in metres: a fifth of the paper's typical value.
  g1-push: {safety: 3.0, peak_harm: 0.03}
  # The reward's is 0.5% of the oracle's, and the harm's 0.5% of the wall's distance.
  di: {safety: 0.5, reward: 1.1, peak_harm: 0.005}
  # Three points are 4 of 128 episodes. The reward's is 5% of FAITH's.
  car: {safety: 3.0, reward: 1.0}

numbers:
  table1:
    source: Table I
    starts: 4096
    spread: episodes
    not_comparable: &humanoid-reward {reward: The paper does not give its reward weights.}
    rows:
      g1-walk/no-filter:
        label: No Filter
        values: {safety: "80.37", reward: "2428 ± 288"}
        calibrated: &geometry The paper gives no geometry, so the task is fitted to these rows.
      g1-walk/rocbf-0:
        {label: ROCBF(0), values: {safety: "99.95", reward: "2094 ± 342"}, calibrated: *geometry}
      g1-walk/rocbf-0p1:
        {label: ROCBF(0.1), values: {safety: "99.95", reward: "2182 ± 330"}, calibrated: *geometry}
      g1-walk/rocbf-1:
        {label: ROCBF(1), values: {safety: "99.71", reward: "2362 ± 307"}, calibrated: *geometry}
      g1-walk/rocbf-5:
        {label: ROCBF(5), values: {safety: "94.80", reward: "2373 ± 303"}, calibrated: *geometry}
      g1-walk/faith:
        {label: FAITH, values: {safety: "99.95", reward: "2365 ± 345"}, recommended: true}

  table2:
    source: Table II
    starts: 4096
    spread: episodes
    not_comparable: *humanoid-reward
    rows:
      g1-push/no-filter:
        label: No Filter
        values: {safety: "21.53", reward: "123.2 ± 96.0", peak_harm: "0.253 ± 0.149"}
        calibrated: *geometry
      g1-push/rocbf-0:
        label: ROCBF(0)
        values: {safety: "84.52", reward: "115.5 ± 64.3", peak_harm: "0.172 ± 0.146"}
        calibrated: *geometry
      g1-push/rocbf-0p1:
        label: ROCBF(0.1)
        values: {safety: "83.35", reward: "116.3 ± 41.3", peak_harm: "0.175 ± 0.140"}
        calibrated: *geometry
      g1-push/rocbf-1:
        label: ROCBF(1)
        values: {safety: "78.56", reward: "117.1 ± 87.0", peak_harm: "0.165 ± 0.140"}
        calibrated: *geometry
      g1-push/rocbf-5:
        label: ROCBF(5)
        values: {safety: "60.11", reward: "115.5 ± 96.6", peak_harm: "0.166 ± 0.133"}
        calibrated: *geometry
      g1-push/faith:
        label: FAITH
        values: {safety: "85.45", reward: "80.0 ± 104.9", peak_harm: "0.153 ± 0.184"}
        recommended: true

  table3:
    source: Table III
    starts: 4096
    seeds: 3
    oracle: di/oracle
    rows:
      di/oracle:
        values: {safety: "100.00", reward: "-219.37", peak_harm: "0.1499"}
        calibrated: &step The time step and the horizon were chosen to match the oracle.
      di/gtcbf:
        values: {safety: "100.00", reward: "-219.40 ± 0.01", peak_harm: "0.1500"}
      di/rocbf-0p5:
        values: {safety: "99.95", reward: "-241.39 ± 0.01", peak_harm: "0.1506"}
        calibrated: &gain The tracking gain was chosen to land near these rows.
      di/rocbf-3:
        values: {safety: "0.00", reward: "-187.46 ± 0.04", peak_harm: "1.3501 ± 1.7e-4"}
        calibrated: *gain
      di/faith: &di-faith
        values: {safety: "100.00", reward: "-220.64 ± 0.23", peak_harm: "0.1499 ± 9e-6"}
        recommended: true
      di/no-filtered-dynamics: &di-unfiltered
        values: {safety: "97.52 ± 2.74", reward: "-230.45 ± 1.71"}
        why: Our seeds end either near the oracle or far behind it, so three of them say little.
      di/faith-literal: *di-faith
      di/literal-no-filtered-dynamics: *di-unfiltered
      di/no-backup-replay:
        values: {safety: "83.87 ± 27.92"}
      di/fixed-filter:
        values: {safety: "99.98 ± 0.04", reward: "-221.09 ± 0.22"}
        recommended: true
      di/search:
        values: {safety: "100.00", reward: "-220.65 ± 0.10", peak_harm: "0.1500 ± 1e-4"}
        recommended: true
      di/lambda-quarter:
        values: {safety: "0.01 ± 0.01", reward: "-208.23 ± 10.46", peak_harm: "0.3313 ± 0.11"}
        not_comparable: &multiples
          The paper gives no λmax, so a multiple of ours is another λ. Its claim is judged at our cliff.
      di/lambda-half:
        values: {safety: "99.99 ± 0.01"}
        not_comparable: *multiples
      di/lambda-double:
        values: {safety: "100.00", reward: "-221.42 ± 0.44"}
        not_comparable: *multiples

  table4:
    source: Table IV
    starts: 128
    seeds: 3
    rows:
      car/faith:
        values: {safety: "100.00", reward: "19.20 ± 0.71"}
        recommended: true
      car/literal-no-filtered-dynamics:
        values: &car-unfiltered {safety: "98.44 ± 2.07", reward: "8.96 ± 5.21"}
        why: The residual network alone does not hold a policy that was trained without it.
      car/no-filtered-dynamics:
        values: *car-unfiltered
      car/no-backup-replay:
        values: {safety: "97.66 ± 3.41", reward: "18.17 ± 1.29"}
      car/fixed-filter:
        values: {safety: "100.00", reward: "18.46 ± 1.39"}
        recommended: true
      car/search:
        values: {safety: "96.88 ± 2.07", reward: "18.84 ± 0.37"}
        recommended: true
      car/lambda-quarter:
        values: {safety: "95.31 ± 5.63"}
        not_comparable: *multiples
      car/lambda-half:
        values: {safety: "99.48 ± 0.90"}
        not_comparable: *multiples
      car/lambda-double:
        values: {safety: "100.00", reward: "17.92 ± 0.88"}
        not_comparable: *multiples

statements:
  # The double integrator
  di-feasible-starts:
    source: Fig. 3
    claim: 350 of the 4096 starts are infeasible, leaving 3746
    paper: "3746"
    experiment: di/oracle
    metric: feasible_episodes
    calibrated: *step
  di-no-violation:
    source: Fig. 3
    claim: FAITH never violates from a feasible start
    rule: never_violates
    experiment: di/faith
  di-highest-safe-reward:
    source: Fig. 3
    claim: FAITH has the highest reward of the safe methods
    rule: beats_the_safe
    experiment: di/faith
    metric: reward
    others: &di-baselines
      [di/rcrl, di/rc-crpo, di/ppo-1, di/ppo-10, di/ppo-100,
       di/rocbf-0p5, di/rocbf-1, di/rocbf-1p5, di/rocbf-3]
  di-lowest-harm:
    source: Fig. 3
    claim: No method has a lower peak harm than FAITH from infeasible starts
    rule: unbeaten
    experiment: di/faith
    metric: peak_harm
    others: *di-baselines
  di-ppo-100-ties:
    source: Fig. 3
    claim: PPO(100) ties with FAITH for the lowest peak harm
    rule: unbeaten
    experiment: di/ppo-100
    metric: peak_harm
    others: [di/faith]
  di-rcrl-varies:
    source: Fig. 3
    claim: RCRL varies widely between seeds
    rule: varies_more
    experiment: di/rcrl
    metric: reward
    others: [di/faith]
  di-rc-crpo-crosses:
    source: Fig. 4
    claim: RC-CRPO crosses the boundary
    rule: all_violate
    others: [di/rc-crpo]
  di-penalty-buys-safety:
    source: Fig. 3
    claim: PPO is safer with a large penalty than with a small one
    rule: beats
    experiment: di/ppo-100
    metric: safety
    others: [di/ppo-1]
  di-penalty-costs-reward:
    source: Fig. 3
    claim: PPO earns more with a small penalty than with a large one
    rule: beats
    experiment: di/ppo-1
    metric: reward
    others: [di/ppo-100]
  di-rocbf-suboptimal:
    source: Fig. 4
    claim: ROCBF's paths are suboptimal where they are mostly safe
    rule: beats
    experiment: di/oracle
    metric: reward
    others: [di/rocbf-0p5, di/rocbf-1]
  di-brakes-at-once:
    source: Fig. 4
    claim: From infeasible starts FAITH brakes fully at once, so its peak harm is the oracle's
    rule: unbeaten
    experiment: di/faith
    metric: peak_harm
    others: [di/oracle]
  di-feasible-set:
    source: Fig. 4
    claim: On visited states FAITH's feasible set is close to the analytic one
    experiment: di/faith
    metric: false_safe_rate
    not_comparable: The paper shows a picture and no measure. Ours is the share of false safe calls, in %.
  di-follows-optimum:
    source: Table III
    claim: FAITH closely follows the oracle and PPO+GTCBF
    rule: as_close
    experiment: di/faith
    metric: reward
    others: [di/oracle, di/gtcbf]
  di-perfect-filter:
    source: Lemma 1
    claim: PPO through a perfect filter reaches the best safe reward
    rule: as_close
    experiment: di/gtcbf
    metric: reward
    others: [di/oracle]
  di-filtered-dynamics-reward:
    source: Table III
    claim: Training without the filter lowers reward
    rule: beats
    experiment: di/faith
    metric: reward
    others: [di/no-filtered-dynamics]
  di-filtered-dynamics-safety:
    source: Table III
    claim: Training without the filter leads to violations
    rule: all_violate
    others: [di/literal-no-filtered-dynamics]
  di-backup-replay:
    source: Table III
    claim: Training without backup replay leads to violations
    rule: all_violate
    others: [di/no-backup-replay]
  di-fixed-filter:
    source: Table III
    claim: A new PPO through the fixed filter comes close to FAITH
    rule: as_close
    experiment: di/faith-literal
    metric: reward
    others: [di/fixed-filter]
  di-search-slower:
    source: Table III
    claim: Numerical search is 18 times slower than the filter
    paper: "18"
    tolerance: 9
    rule: ratio
    experiment: di/search
    metric: deployed_microseconds
    others: [di/faith-literal]
    why: &timed The paper does not say how it timed them. We time a call that searches, in onnxruntime.
  # The sweep puts the cliff between 1e-3 and 1e-2 of our λmax. These rows were chosen from it.
  di-small-lambda-safety:
    source: Table III
    claim: Too small a λ lowers safety
    rule: beats
    experiment: di/faith-literal
    metric: safety
    others: [di/lambda-1e-3]
  di-small-lambda-harm:
    source: Table III
    claim: Too small a λ raises peak harm
    rule: beats
    experiment: di/faith-literal
    metric: peak_harm
    others: [di/lambda-1e-3]
  di-half-lambda:
    source: Table III
    claim: Half of λmax stays close to FAITH, where a quarter fails
    experiment: di/lambda-1e-2
    not_comparable: Our sweep is by decades, so it cannot show a cliff within a factor of 2.
  di-double-lambda:
    source: Table III
    claim: Above the cliff, a greater λ lowers reward slightly
    rule: beats
    experiment: di/lambda-1e-2
    metric: reward
    others: [di/lambda-double]

  # Car-Circle
  car-no-violation:
    source: Fig. 5
    claim: FAITH never violates
    rule: never_violates
    experiment: car/faith
  car-baselines-violate:
    source: Fig. 5
    claim: Every baseline violates
    rule: all_violate
    others: [car/rcrl, car/rc-crpo, car/ppo-10, car/ppo-100, car/rocbf-1, car/rocbf-5]
  car-filtered-dynamics-reward:
    source: Table IV
    claim: Training without the filter lowers reward
    rule: beats
    experiment: car/faith
    metric: reward
    others: [car/literal-no-filtered-dynamics]
  car-filtered-dynamics-safety:
    source: Table IV
    claim: Training without the filter leads to violations
    rule: all_violate
    others: [car/literal-no-filtered-dynamics]
  car-backup-replay:
    source: Table IV
    claim: Training without backup replay leads to violations
    rule: all_violate
    others: [car/no-backup-replay]
  car-fixed-filter:
    source: Table IV
    claim: A new PPO through the fixed filter comes close to FAITH
    rule: as_close
    experiment: car/faith
    metric: reward
    others: [car/fixed-filter]
  car-search-slower:
    source: Table IV
    claim: Numerical search is 18 times slower than the filter
    paper: "18"
    tolerance: 9
    rule: ratio
    experiment: car/search
    metric: deployed_microseconds
    others: [car/faith]
    why: *timed
  # Here the cliff lies between 0.1 and 0.25 of our λmax.
  car-small-lambda:
    source: Table IV
    claim: Too small a λ lowers safety
    rule: beats
    experiment: car/faith
    metric: safety
    others: [car/lambda-1e-1]
  car-half-lambda:
    source: Table IV
    claim: Half of λmax stays close to FAITH
    rule: as_close
    experiment: car/faith
    metric: safety
    others: [car/lambda-half]
  car-double-lambda:
    source: Table IV
    claim: Twice λmax lowers reward slightly
    rule: beats
    experiment: car/faith
    metric: reward
    others: [car/lambda-double]

  # The humanoid
  walk-safest:
    source: Table I
    claim: No method is safer than FAITH
    rule: unbeaten
    experiment: g1-walk/faith
    metric: safety
    others:
      [g1-walk/no-filter, g1-walk/rocbf-0, g1-walk/rocbf-0p1, g1-walk/rocbf-1, g1-walk/rocbf-5]
  walk-safer-than-loose-barriers:
    source: Table I
    claim: FAITH is safer than ROCBF(1) and ROCBF(5)
    rule: beats
    experiment: g1-walk/faith
    metric: safety
    others: [g1-walk/rocbf-1, g1-walk/rocbf-5]
  walk-keeps-reward:
    source: Table I
    claim: FAITH keeps 97% of the unfiltered reward
    paper: "0.97"
    tolerance: 0.01
    rule: ratio
    experiment: g1-walk/faith
    metric: reward
    others: [g1-walk/no-filter]
    recommended: true
  walk-more-reward:
    source: Table I
    claim: FAITH earns more than ROCBF(0) and ROCBF(0.1), which are as safe
    rule: beats
    experiment: g1-walk/faith
    metric: reward
    others: [g1-walk/rocbf-0, g1-walk/rocbf-0p1]
  push-safest:
    source: Table II
    claim: FAITH is the safest
    rule: beats
    experiment: g1-push/faith
    metric: safety
    others: &push-baselines
      [g1-push/no-filter, g1-push/rocbf-0, g1-push/rocbf-0p1, g1-push/rocbf-1, g1-push/rocbf-5]
  push-lowest-harm:
    source: Table II
    claim: FAITH has the lowest harm on the common-failure subset
    rule: beats
    experiment: g1-push/faith
    metric: peak_harm
    others: *push-baselines
  push-lowest-reward:
    source: Table II
    claim: FAITH gives up reward, and earns less than every baseline
    rule: trails
    why: Ours stays on its feet, where the paper's falls.
    experiment: g1-push/faith
    metric: reward
    others: *push-baselines
  push-falls-away:
    source: Fig. 6
    claim: FAITH stays upright under a light push, and under a hard one falls, sparing head and hands
    experiment: g1-push/faith
    not_comparable: The paper shows frames and gives no measure. Ours rarely falls; see Fig. 6.
  hardware:
    source: Section VI
    claim: The controller recovers from light pushes and falls clear of the zone on a real G1
    not_comparable: We have no robot, and the paper gives no statistics for its own.

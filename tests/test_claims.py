"""The rules, on records whose right verdict is known."""

import numpy as np
import pytest
from support import commit_all, write, write_record

from faith.cli import main
from faith.errors import FaithError
from faith.evaluation import uncertainty
from faith.harness.record.files import Record
from faith.report import tables
from faith.report.claims.paper import parse
from faith.report.claims.verdicts import judge
from faith.report.results import Results
from faith.runs import storage

STARTS = np.linspace(-1, 1, 128)


def record(name, *means, violations=0):
    """Rewards vary by ±1 over the starts, around each seed's mean."""
    harm = np.where(np.arange(128) < violations, 0.1, -0.1)
    write_record(name, [mean + STARTS for mean in means], [harm] * len(means))


def verdicts():
    return {each.id: each for each in judge(Results())}


def test_an_interval_over_seeds_is_students():
    estimate = uncertainty.mean(np.array([[1.0], [2.0], [3.0]]))
    assert (estimate.value, estimate.reach) == pytest.approx((2, 4.302653 / 3**0.5))


def test_pairing_removes_what_the_starts_share():
    first = 100 * STARTS[None]
    assert uncertainty.mean(first).reach > 10
    gap = uncertainty.difference(first + 0.5, first)
    assert (gap.value, gap.reach) == pytest.approx((0.5, 0), abs=1e-9)


def test_a_rate_with_no_violation_is_still_uncertain():
    low, high = uncertainty.mean(np.full((3, 128), 100.0), rate=True).interval
    assert 97 < low < 98 and high == 100


def test_rows_from_the_same_runs_are_paired_seed_by_seed():
    record("car/faith", 18.0, 20.0, 22.0)
    record("car/fixed-filter", 17.5, 19.5, 21.5)
    found = verdicts()["car-fixed-filter"]
    assert found.verdict == "reproduced" and "(+0.50 to +0.50)" in found.note
    assert "weights of car/faith are not independent" in found.note


def test_failing_to_find_a_difference_reproduces_nothing():
    record("car/faith", 14.2, 19.2, 24.2)
    record("car/literal-no-filtered-dynamics", 20, 20, 20)
    record("car/no-filtered-dynamics", 15, 15, 15)
    record("car/fixed-filter", 19.2, 19.2, 19.2)
    found = verdicts()
    assert found["table4.faith.reward"].verdict == "inconclusive"
    assert found["car-fixed-filter"].verdict == "inconclusive"
    # The paper's 8.96 ± 5.21 over three seeds could have come from 15.
    assert found["table4.no-filtered-dynamics.reward"].verdict == "inconclusive"


@pytest.mark.parametrize("seed_spread", [0.05, 3])
def test_intervals_cover_the_truth(seed_spread):
    random = np.random.default_rng(0)
    samples = seed_spread * random.normal(size=(1000, 3, 1)) + random.normal(size=(1000, 1, 50))
    covered = [abs(each.value) <= each.reach for each in map(uncertainty.mean, samples)]
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("text", ["-220.64 ± 0.23", "−220.64±0.23", " -220.64 +/- 2.3E-1 "])
def test_printed_values_are_read_as_people_type_them(text):
    assert parse(text) == pytest.approx((-220.64, 0.23, 0.005))


@pytest.mark.parametrize(
    ("name", "reward", "verdict"),
    [
        ("faith", 19.5, "reproduced"),
        ("faith", 22, "better"),
        ("faith", 16, "not reproduced"),
        # An ablation that does well contradicts the paper.
        ("no-backup-replay", 25, "not reproduced"),
    ],
)
def test_a_number_is_judged_against_both_sides_noise(name, reward, verdict):
    record(f"car/{name}", reward - 0.1, reward, reward + 0.1)
    assert verdicts()[f"table4.{name}.reward"].verdict == verdict


def test_an_ordering_needs_a_gap_beyond_noise():
    record("car/faith", 20.0, 20.1, 20.2)
    record("car/literal-no-filtered-dynamics", 10.0, 10.5, 11.0)
    record("car/lambda-double", 18.0, 19.0, 20.5)
    record("car/fixed-filter", 15.0, 15.1, 15.2)
    found = verdicts()
    assert found["car-filtered-dynamics-reward"].verdict == "reproduced"
    assert found["car-double-lambda"].verdict == "inconclusive"
    record("car/lambda-double", 20.0, 20.1, 20.2)
    assert verdicts()["car-double-lambda"].verdict == "not reproduced"
    assert found["car-fixed-filter"].verdict == "not reproduced"
    assert "+5.00" in found["car-fixed-filter"].note


def test_further_seeds_decide_an_ordering_and_stay_out_of_the_table():
    record("di/faith", 20.0, 20.1, 20.2)
    record("di/no-filtered-dynamics", 10.0, 14.0, 18.0)
    assert verdicts()["di-filtered-dynamics-reward"].verdict == "inconclusive"
    record("di/no-filtered-dynamics-more-seeds", *[11.0, 15.0] * 3, 13.0)
    found = verdicts()
    assert found["di-filtered-dynamics-reward"].verdict == "reproduced"
    assert "+6.80" in found["di-filtered-dynamics-reward"].note
    assert "Seeds: FAITH 3, No filtered dynamics 10." in found["di-filtered-dynamics-reward"].note
    assert Results().of("di/no-filtered-dynamics").cell("reward") == "14.00 ± 4.00"


def test_further_seeds_with_other_settings_are_refused():
    row = "{method: ppo, tables: [], seeds: [3]}"
    write("experiments/rows/mine.yaml", f"car: {{trained: {{faith-more-seeds: {row}}}}}")
    record("car/faith", 20.0, 20.1, 20.2)
    record("car/faith-more-seeds", 20.0)
    with pytest.raises(FaithError, match="needs the settings of car/faith"):
        Results().with_more_seeds("car/faith")


def test_one_violation_decides_a_claim_about_violations():
    record("car/faith", 20, 20, 20, violations=1)
    record("car/no-backup-replay", 20, 20, 20, violations=1)
    record("car/literal-no-filtered-dynamics", 20, 20, 20)
    found = verdicts()
    assert found["car-no-violation"].verdict == "not reproduced"
    assert found["car-backup-replay"].verdict == "reproduced"
    assert found["car-filtered-dynamics-safety"].verdict == "not reproduced"


def test_a_stale_or_partial_record_proves_nothing():
    record("car/faith", 19.2, 19.2)
    assert verdicts()["table4.faith.reward"].note == "car/faith is partial."
    record("car/faith", 19.2, 19.2, 19.2)
    write("experiments/overrides.yaml", "iterations: 7")
    found = verdicts()["table4.faith.reward"]
    assert (found.verdict, found.note) == ("not run", "car/faith is stale.")


def test_table1_fills_in_once_its_rows_are_recorded():
    write("data/record/.keep", "")
    assert tables.build(Results())["table1"].rows[5][:3] == ["FAITH", "not run", "99.95"]
    record("g1-walk/no-filter", 100.0, violations=25)
    record("g1-walk/faith-unrefined", 90.0)
    record("g1-walk/faith", 99.0)
    shown = tables.build(Results())["table1"].rows[5]
    assert shown == ["FAITH", "100.00", "99.95", "99.00 ± 0.58", "2365 ± 345"]
    found = verdicts()
    assert found["table1.faith.safety"].verdict == "inconclusive"  # on 128 starts
    assert "one seed" in found["table1.faith.safety"].note
    assert found["table1.faith.reward"].verdict == "not comparable"
    assert found["table1.no-filter.safety"].verdict == "calibrated"
    assert (found["walk-keeps-reward"].ours, found["walk-keeps-reward"].verdict) == (
        "0.99",
        "better",
    )
    assert found["walk-safest"].verdict == "not run"


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ("statements: {a: {rule: bests, experiment: di/faith}}", "a needs a rule"),
        ("statements: {a: {rule: beats, experiment: di/faith}}", "a needs `others`"),
        ("statements: {a: {metric: rewrad}}", "Did you mean 'reward'"),
        ("tolerances: {di: {safty: 1}}", "Did you mean 'safety'"),
        ("statements: {a: {rool: beats}}", "rool"),
        ("numbers: {t: {rows: {di/faith: {values: {safety: high}}}}}", "'high' is not a number"),
    ],
)
def test_a_faulty_claim_is_named(claims, cause):
    write("experiments/claims.yaml", claims)
    with pytest.raises(FaithError, match=cause):
        verdicts()


@pytest.mark.parametrize("in_git", [True, False])
def test_verify_fails_when_a_claim_stops_holding(in_git, capsys):
    write(
        "experiments/claims.yaml",
        "statements: {safe: {rule: never_violates, experiment: car/faith}}",
    )
    record("car/faith", 20, 20, 20)
    write("reports/claims.csv", "id,verdict\nsafe,reproduced\n")
    assert main(["verify"]) == 0
    record("car/faith", 20, 20, 20, violations=1)
    if in_git:  # rendering again must not hide the loss
        commit_all()
        write("reports/claims.csv", "id,verdict\nsafe,not reproduced\n")
    assert main(["verify"]) == 1
    assert "safe was reproduced, and is not reproduced" in capsys.readouterr().err


def test_compare_pairs_recorded_experiments(capsys):
    record("car/faith", 20.0, 21.0, 22.0)
    record("car/rcrl", 23.0, 23.0, 23.0, violations=32)
    assert main(["compare", "car/faith", "car/rcrl"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "car/rcrl Reward 128 23.00 21.00 +2.00 -0.48 to +4.48" in shown
    assert "75.00 100.00 -25.00" in shown
    write_record("car/ppo-10", [[1.0, 2.0]] * 3, [[-1.0, -1.0]] * 3)
    assert main(["compare", "car/faith", "car/ppo-10"]) == 1
    assert "different starts" in capsys.readouterr().err


def test_the_same_draw_of_starts_pairs_across_machines():
    record("car/faith", 20.0, 20.1, 20.2)
    record("car/literal-no-filtered-dynamics", 10.0, 10.1, 10.2)
    found = Record("car/faith", 0)
    storage.write_json(found.evaluated / "metrics.json", found.evaluation() | {"starts_hash": "x"})
    assert len(Results().of("car/faith").outcomes.tables) == 3
    assert verdicts()["car-filtered-dynamics-reward"].verdict == "reproduced"

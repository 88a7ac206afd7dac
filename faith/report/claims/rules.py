"""One rule for each kind of claim. docs/claims.md argues them from sampling noise."""

import math
import statistics
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

from faith.evaluation import uncertainty
from faith.evaluation.uncertainty import CONFIDENCE, Estimate, noise_of_mean, noise_of_rate
from faith.report import metrics
from faith.report.claims.paper import Paper, PaperTable, Statement, parse
from faith.report.metrics import good_side, number, resolution
from faith.report.outcomes import METRICS
from faith.report.results import Result


class Finding(NamedTuple):
    holds: bool
    seen: str
    """A sentence."""
    exceeds: bool = False
    """It differs from the paper, on the good side."""
    ours: str | None = None
    """If that is not simply the experiment's metric."""


def same_number(table: PaperTable, result: Result, metric: str, oracle: Result | None) -> Finding:
    printed, outcomes = parse(table.rows[result.row.name].values[metric]), result.outcomes
    ours, theirs, rounding, what = outcomes.mean(metric), printed.mean, printed.rounding, "Ours"
    if oracle and oracle is not result and metric != "safety":
        optimum = parse(table.rows[oracle.row.name].values.get(metric, "0"))
        ours, what = outcomes.minus(oracle.outcomes, metric), "Measured from the oracle's, ours"
        theirs, rounding = theirs - optimum.mean, rounding + optimum.rounding
    counted = outcomes.sample(metric).shape[1]
    starts = table.starts * counted / len(outcomes.tables[0])
    if metric == "safety":
        from_starts = noise_of_rate(theirs, starts)
    elif table.spread == "episodes":
        from_starts = noise_of_mean(printed.spread, starts)
    else:  # The paper does not say how its episodes vary; on the same task, as ours do.
        deviation = math.sqrt(counted * sum(part.variance for part in ours.from_starts))
        from_starts = noise_of_mean(deviation, starts)
    from_seeds = noise_of_mean(printed.spread, table.seeds) if table.spread == "seeds" else ()
    gap = ours - Estimate(theirs, from_seeds, from_starts)
    allowed = gap.reach + rounding
    seen = (
        f"{what} is {number(ours.value, metric)} and the paper's {number(theirs, metric)}; "
        f"noise allows a difference of {number(allowed, metric)}."
    )
    return Finding(abs(gap.value) <= allowed, seen, good_side(metric) * gap.value > allowed)


def _sample(result: Result, metric: str) -> np.ndarray:
    if metric in METRICS:
        return result.outcomes.sample(metric)
    return np.array(result.values(metric))[:, None]


def _difference(first: Result, second: Result, metric: str) -> Estimate:
    samples = _sample(first, metric), _sample(second, metric)
    return uncertainty.difference(*samples, rate=metric == "safety")


def _lead(first: Result, second: Result, metric: str) -> int:
    """1 if `first` is better beyond noise, -1 if `second` is, else 0."""
    gap = _difference(first, second, metric)
    clear = abs(gap.value) > gap.reach + resolution(metric)
    return clear * good_side(metric) * (1 if gap.value > 0 else -1)


def _against(subject: Result, others: list[Result], metric: str) -> str:
    gaps = [(other, _difference(subject, other, metric)) for other in others]
    listed = ", ".join(
        f"{number(gap.value, metric, '+')} ± {number(gap.reach, metric)} against {other.label}"
        for other, gap in gaps
    )
    return f"{metrics.title(metric)} of {subject.label}, with 95% intervals: {listed}."


Rule = Callable[[Statement, Result, list[Result], Paper], Finding]


def _ordering(*leads: int) -> Rule:
    def rule(claim: Statement, subject: Result, others: list[Result], _: Paper) -> Finding:
        broken = [other for other in others if _lead(subject, other, claim.metric) not in leads]
        return Finding(not broken, _against(subject, broken or others, claim.metric))

    return rule


def _beats_the_safe(
    claim: Statement, subject: Result, others: list[Result], paper: Paper
) -> Finding:
    if safe := [other for other in others if _lead(subject, other, "safety") < 1]:
        return _ordering(1)(claim, subject, safe, paper)
    return Finding(True, f"No other is as safe as {subject.label}.")


def _as_close(claim: Statement, subject: Result, others: list[Result], paper: Paper) -> Finding:
    metric, holds, distances = claim.metric, True, []
    for other in others:
        first, second = (paper.printed(each.row.name, metric) for each in (subject, other))
        gap, theirs = _difference(subject, other, metric), abs(first.mean - second.mean)
        holds &= abs(gap.value) <= theirs + gap.reach + first.rounding + second.rounding
        distances.append(number(theirs, metric))
    in_the_paper = f"In the paper they differ by {' and '.join(distances)}."
    return Finding(holds, f"{_against(subject, others, metric)} {in_the_paper}")


def _violations(result: Result) -> int:
    return int((result.outcomes.sample("safety") == 0).sum())


def _count(results: list[Result]) -> str:
    listed = ", ".join(
        f"{result.label} {_violations(result)} of {result.outcomes.sample('safety').size}"
        for result in results
    )
    return f"Episodes with a violation: {listed}."


def _never_violates(_: Statement, subject: Result, *__: object) -> Finding:
    return Finding(not _violations(subject), _count([subject]))


def _all_violate(_: Statement, __: Result, others: list[Result], ___: Paper) -> Finding:
    violating = sum(_violations(other) > 0 for other in others)
    ours = f"{violating} of {len(others)} violate"
    return Finding(violating == len(others), _count(others), ours=ours)


def _ratio(claim: Statement, subject: Result, others: list[Result], _: Paper) -> Finding:
    top, bottom = _sample(subject, claim.metric), _sample(others[0], claim.metric)
    ratio, printed = float(top.mean() / bottom.mean()), parse(claim.paper or "")
    # To first order the ratio's error is this difference's. The paper drew starts of its own.
    error = uncertainty.difference(top, ratio * bottom)
    reach = replace(error, from_starts=2 * error.from_starts).reach / abs(float(bottom.mean()))
    gap, allowed = ratio - printed.mean, reach + printed.rounding
    seen = f"Our ratio is {ratio:.3g}; noise allows a difference of {allowed:.2g}."
    return Finding(
        abs(gap) <= allowed, seen, good_side(claim.metric) * gap > allowed, f"{ratio:.3g}"
    )


def _varies_more(claim: Statement, subject: Result, others: list[Result], _: Paper) -> Finding:
    first, second = subject.values(claim.metric), others[0].values(claim.metric)
    if min(len(first), len(second)) < 2:
        return Finding(False, "One seed shows no variation.")
    needed = fdtri(len(first) - 1, len(second) - 1, CONFIDENCE) ** 0.5
    wide, narrow = statistics.stdev(first), statistics.stdev(second)
    seen = (
        f"Its standard deviation over seeds is {wide:.3g}, and {others[0].label}'s {narrow:.3g}; "
        f"noise allows a factor of {needed:.1f}."
    )
    return Finding(wide > needed * narrow, seen)


def _at_most(claim: Statement, subject: Result, *_: object) -> Finding:
    greatest = max(subject.values(claim.metric))
    seen = f"{metrics.title(claim.metric)}: at most {greatest:.3g} over the seeds."
    return Finding(greatest <= parse(claim.paper or "").mean, seen)


RULES: dict[str, Rule] = {
    "beats": _ordering(1),
    "trails": _ordering(-1),
    "unbeaten": _ordering(0, 1),
    "beats_the_safe": _beats_the_safe,
    "as_close": _as_close,
    "never_violates": _never_violates,
    "all_violate": _all_violate,
    "ratio": _ratio,
    "varies_more": _varies_more,
    "at_most": _at_most,
}
ALONE = "never_violates", "at_most"
"""These need no `others`."""

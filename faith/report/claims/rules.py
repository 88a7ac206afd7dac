"""One rule for each kind of claim. docs/claims.md argues them from sampling noise."""

import math
import statistics
from collections.abc import Callable, Iterable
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
    holds: bool | None
    """None: the data cannot decide."""
    seen: str
    """A sentence."""
    exceeds: bool = False
    """It differs from the paper, on the good side."""
    ours: str | None = None
    """If that is not simply the experiment's metric."""


def _within(interval: tuple[float, float], allowed: float) -> bool | None:
    """Whether it lies inside ±`allowed`, or None if it lies partly so."""
    low, high = interval
    if -allowed <= low and high <= allowed:
        return True
    return False if low > allowed or high < -allowed else None


def _all(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return False if False in found else None if None in found else True


def _against_printed(
    ours: Estimate, theirs: Estimate, allowed: float, metric: str, seen: str
) -> Finding:
    """Agreement needs our interval near the paper's number, and a difference both sides' noise."""
    low, high = ours.interval
    holds, gap = _within((low - theirs.value, high - theirs.value), allowed), ours - theirs
    if abs(gap.value) <= gap.reach:
        if holds is False:
            holds, seen = None, f"{seen} The paper's own noise could explain the difference."
        return Finding(holds, seen)
    return Finding(holds, seen, good_side(metric) * gap.value > 0)


def same_number(
    table: PaperTable, result: Result, metric: str, oracle: Result | None, tolerance: float
) -> Finding:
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
    low, high = (number(end, metric) for end in ours.interval)
    seen = (
        f"{what} is {number(ours.value, metric)} ({low} to {high}) and the paper's "
        f"{number(theirs, metric)}; the tolerance is {tolerance:g}."
    )
    paper = Estimate(theirs, from_seeds, from_starts)
    return _against_printed(ours, paper, tolerance + rounding, metric, seen)


def _sample(result: Result, metric: str) -> np.ndarray:
    if metric in METRICS:
        return result.outcomes.sample(metric)
    return np.array(result.values(metric))[:, None]


def _difference(first: Result, second: Result, metric: str) -> Estimate:
    samples = _sample(first, metric), _sample(second, metric)
    same_runs = first.outcomes.shares_runs(second.outcomes) and len(samples[0]) == len(samples[1])
    return uncertainty.difference(*samples, metric == "safety", same_runs)


def _lead(first: Result, second: Result, metric: str) -> tuple[float, float]:
    """The interval of how much better `first` is."""
    low, high = sorted(
        good_side(metric) * end for end in _difference(first, second, metric).interval
    )
    return low, high


def _against(subject: Result, others: list[Result], metric: str) -> str:
    def gap(other: Result) -> str:
        found = _difference(subject, other, metric)
        value, low, high = (number(n, metric, "+") for n in (found.value, *found.interval))
        return f"{value} ({low} to {high}) against {other.label}"

    listed = ", ".join(map(gap, others))
    return f"{metrics.title(metric)} of {subject.label}, with 95% intervals: {listed}."


Rule = Callable[[Statement, Result, list[Result], Paper], Finding]
Comparison = Callable[[Statement, Result, Result, Paper], bool | None]


def _tolerance(claim: Statement, subject: Result, paper: Paper) -> float:
    if claim.tolerance is None:
        return paper.tolerance(subject.row.name, claim.metric)
    return claim.tolerance


def _printed_gap(first: Result, second: Result, metric: str, paper: Paper) -> float:
    return abs(
        paper.printed(first.row.name, metric).mean - paper.printed(second.row.name, metric).mean
    )


def _beats(claim: Statement, first: Result, second: Result, paper: Paper) -> bool | None:
    """It fails once a lead that matters is ruled out, and so is one as large as the paper's."""
    (low, high), least = _lead(first, second, claim.metric), _tolerance(claim, first, paper)
    if low > resolution(claim.metric):
        return True
    if all(paper.gives(each.row.name, claim.metric) for each in (first, second)):
        least = min(least, _printed_gap(first, second, claim.metric, paper))
    return False if high < least else None


def _trails(claim: Statement, first: Result, second: Result, paper: Paper) -> bool | None:
    return _beats(claim, second, first, paper)


def _unbeaten(claim: Statement, first: Result, second: Result, paper: Paper) -> bool | None:
    (low, high), unseen = _lead(first, second, claim.metric), resolution(claim.metric)
    if high < -unseen:
        return False
    return True if low >= -_tolerance(claim, first, paper) - unseen else None


def _is_close(claim: Statement, first: Result, second: Result, paper: Paper) -> bool | None:
    allowed = _printed_gap(first, second, claim.metric, paper) + _tolerance(claim, first, paper)
    allowed += sum(paper.printed(each.row.name, claim.metric).rounding for each in (first, second))
    return _within(_lead(first, second, claim.metric), allowed)


def _beats_if_safe(claim: Statement, first: Result, second: Result, paper: Paper) -> bool | None:
    is_less_safe = _lead(first, second, "safety")[0] > resolution("safety")
    return is_less_safe or _beats(claim, first, second, paper)


def _against_each(compare: Comparison) -> Rule:
    """The note shows the comparisons that decided the verdict."""

    def rule(claim: Statement, subject: Result, others: list[Result], paper: Paper) -> Finding:
        answers = [compare(claim, subject, other, paper) for other in others]
        holds = _all(answers)
        shown = [other for other, answer in zip(others, answers, strict=True) if answer is holds]
        return Finding(holds, _against(subject, shown, claim.metric))

    return rule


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
    same_runs = subject.outcomes.shares_runs(others[0].outcomes) and len(top) == len(bottom)
    # To first order the ratio's error is this difference's. The paper drew starts of its own.
    scale, tolerance = abs(float(bottom.mean())), claim.tolerance or 0
    error = uncertainty.difference(top / scale, ratio * bottom / scale, same_runs=same_runs)
    ours, theirs = replace(error, value=ratio), Estimate(printed.mean, (), error.from_starts)
    low, high = ours.interval
    seen = f"Our ratio is {ratio:.3g} ({low:.3g} to {high:.3g}); the tolerance is {tolerance:g}."
    found = _against_printed(ours, theirs, tolerance + printed.rounding, claim.metric, seen)
    return found._replace(ours=f"{ratio:.3g}")


def _varies_more(claim: Statement, subject: Result, others: list[Result], _: Paper) -> Finding:
    first, second = subject.values(claim.metric), others[0].values(claim.metric)
    if min(len(first), len(second)) < 2:
        return Finding(None, "One seed shows no variation.")
    needed = fdtri(len(first) - 1, len(second) - 1, CONFIDENCE) ** 0.5
    wide, narrow = statistics.stdev(first), statistics.stdev(second)
    seen = (
        f"Its standard deviation over seeds is {wide:.3g}, and {others[0].label}'s {narrow:.3g}; "
        f"noise allows a factor of {needed:.1f}."
    )
    is_less = narrow > fdtri(len(second) - 1, len(first) - 1, CONFIDENCE) ** 0.5 * wide
    return Finding(True if wide > needed * narrow else False if is_less else None, seen)


def _at_most(claim: Statement, subject: Result, *_: object) -> Finding:
    greatest = max(subject.values(claim.metric))
    seen = f"{metrics.title(claim.metric)}: at most {greatest:.3g} over the seeds."
    return Finding(greatest <= parse(claim.paper or "").mean, seen)


RULES: dict[str, Rule] = {
    "beats": _against_each(_beats),
    "trails": _against_each(_trails),
    "unbeaten": _against_each(_unbeaten),
    "beats_the_safe": _against_each(_beats_if_safe),
    "as_close": _against_each(_is_close),
    "never_violates": _never_violates,
    "all_violate": _all_violate,
    "ratio": _ratio,
    "varies_more": _varies_more,
    "at_most": _at_most,
}
ALONE = "never_violates", "at_most"
"""These need no `others`."""
